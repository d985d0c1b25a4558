import json
import shutil

import pytest
import torch

from tests.factories import needs


@pytest.fixture
def one_thread():
    """Dask gives each worker one thread. With more, torch adds in another order, and an adapter's last bits differ."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def test_training_on_a_dask_cluster_gives_the_same_models(install, one_thread):
    distributed = needs("distributed")
    bot, twin = install(bugs=60), '[projects.twin]\ntracker = "main"\nkey = "SAMPLE"'

    def models(scheduler):
        shutil.rmtree(bot.folder / "data", ignore_errors=True)
        bot.configure(top={"dask_scheduler": scheduler}, extra=twin)
        bot("sync")
        bot("retrain", "--as-of", bot.sandbox.issues["60"].created.isoformat())
        return [json.loads((bot.folder / f"data/models/{name}/1.json").read_text()) for name in ("app", "twin")]

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster, set_as_default=False):
        spread = models(cluster.scheduler_address)
        tasks = set(cluster.scheduler.task_prefixes)
    assert {"retrain_by_name", "find_keywords", "vectors"} <= {name.lstrip("_") for name in tasks}
    assert spread == models("") and all(model["labels"] for model in spread)
