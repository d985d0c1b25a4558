"""Measures the linker against each corpus's own list of fixes, and prints a sample of the links that it adds."""

import gzip
import json
import random

from benchmarks.corpora import open_corpus, parser, print_row


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--sample", type=int, default=0, help="how many added links to print for each corpus")
    options.add_argument("--branches", action="store_true", help="sample only the links to release branches")
    arguments = options.parse_args()
    print_row("corpus", "listed links", "recall", "added", "bugs linked", "only on a release branch")
    for given in arguments.corpora:
        corpus = open_corpus(arguments, given)
        with gzip.open(arguments.folder / f"{corpus.name}.fixes.jsonl.gz") as lines:
            listed = {(fix["issue"], commit) for fix in map(json.loads, lines) for commit in fix["commits"]}
        training = corpus.training()
        issues = {issue.id: issue for issue in training.knowledge.archive.issues}
        found = {(issues[id].key, c.id): (issues[id], c) for id, commits in training.commits.items() for c in commits}
        added = sorted(found.keys() - listed)
        recall = len(listed & found.keys()) / len(listed)
        on_branches = sum(commits[0].branch != "" for commits in training.commits.values())
        print_row(corpus.name, len(listed), recall, len(added), len(training.commits), on_branches)
        if arguments.branches:
            added = [link for link in added if found[link][1].branch]
        for link in random.Random(0).sample(added, min(arguments.sample, len(added))):
            issue, commit = found[link]
            cited = [comment.text[:200] for comment in issue.comments if commit.id[:7] in comment.text]
            fix = f"{commit.branch} {commit.message[:110]!r} {commit.edits[0].path.rpartition('/')[2]}".lstrip()
            print(f"    {issue.key} {issue.summary[:70]!r} <- {fix}", *map(repr, cited[:1]))


if __name__ == "__main__":
    main()
