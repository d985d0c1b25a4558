"""Records in, predictions out."""

import os

# These libraries report to their makers unless told otherwise before they are imported. Only this package imports
# them, so this covers every process: commands, the service, its retrains and Dask's workers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # hf-xet and transformers obey it too
