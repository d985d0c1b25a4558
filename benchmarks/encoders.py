"""What each way of making the encoder is worth, judged by its vectors alone on a corpus's older part.

Encoders are tuned on the older 60% of that part. The sample is from the rest: each duplicate with its twin, and others.
"""

import json
from itertools import islice

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.corpora import open_corpus, parser, print_row
from models.duplicates.groups import duplicate_groups
from models.keys4br.encoder import tune_encoder
from models.keys4br.texts import tuning_texts
from models.progress import silent
from models.settings import EncoderSettings
from models.text.tokens import terms

PLAIN = {"base": "FacebookAI/roberta-base", "contrastive": False}
VARIANTS: dict[str, dict[str, object]] = {
    "default": {},
    "untuned": {"tuning": "none"},
    "masked only": {"contrastive": False},
    "logs kept": {"tuning": "none", "drop_logs": False},
    "first token": {"tuning": "none", "pooling": "first"},
    "whole reports": {"sentences": "whole"},
    "as in the paper": PLAIN | {"pooling": "first", "drop_logs": False},
}
SAMPLE = 900


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--variants", nargs="+", default=["TF-IDF", *VARIANTS])
    arguments = options.parse_args()
    corpus = open_corpus(arguments, arguments.corpora[0])
    archive, memory = corpus.older_part().knowledge.archive, corpus.project.memory
    start, groups = int(0.6 * len(archive.issues)), duplicate_groups(archive.issues)
    twins = {
        later: earlier
        for later in range(start, len(archive.issues))
        if (
            earlier := [
                n for key in groups.get(archive.issues[later].key, ()) if (n := archive.by_key.get(key, later)) < later
            ]
        )
    }
    paired = {*twins, *(n for earlier in twins.values() for n in earlier)}
    others = (
        n for n in np.random.default_rng(0).permutation(range(start, len(archive.issues))).tolist() if n not in paired
    )
    sample = sorted([*paired, *islice(others, max(SAMPLE - len(paired), 0))])
    reports, issues = [archive.reports[n] for n in sample], [archive.issues[n] for n in sample]
    components = np.array([" ".join(issue.components) for issue in issues])
    training = corpus.training(archive.issues[start].created)
    saved = arguments.work / corpus.name / "keywords.json"
    if not saved.exists():
        saved.write_text(json.dumps(training.keywords(EncoderSettings().generations), default=sorted))
    keywords = {id: set(found) for id, found in json.loads(saved.read_text()).items()}
    print(f"{len(sample)} issues, {len(twins)} duplicates")
    print_row("variant", "steps", "duplicate MRR", "component accuracy")
    for name in arguments.variants:
        if name == "TF-IDF":
            steps, vectors = (
                0,
                TfidfVectorizer(analyzer=terms, sublinear_tf=True).fit_transform([r.prose for r in reports]).toarray(),
            )
        else:
            settings = EncoderSettings.model_validate(VARIANTS[name])
            texts = tuning_texts(training.knowledge.archive, keywords, training.commits, settings)
            encoder = memory.encoder(tune_encoder(corpus.workspace.config.encoders, texts, settings, silent).name)
            steps, vectors = encoder.recipe.steps, encoder.embed(reports)
        vectors = vectors - vectors.mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        cosines = vectors @ vectors.T
        np.fill_diagonal(cosines, -1)
        rows = {later: cosines[sample.index(later)] for later in twins}
        ranks = [(row >= row[[sample.index(n) for n in twins[later]]].max()).sum() for later, row in rows.items()]
        vectors, folds = (
            np.linalg.svd(vectors, full_matrices=False)[2][:200] @ vectors.T,
            KFold(5, shuffle=True, random_state=0),
        )
        guessed = cross_val_predict(LogisticRegression(C=5, max_iter=300), vectors.T, components, cv=folds)
        print_row(name, steps, float(np.mean(1 / np.array(ranks))), float(np.mean(guessed == components)))


if __name__ == "__main__":
    main()
