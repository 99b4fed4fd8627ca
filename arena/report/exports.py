"""Results as JSON, CSV, Markdown and LaTeX. Names from users stay text in each."""

import json
import math
from typing import Any

import numpy as np


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def to_json(value: Any) -> str:
    """JSON has no NaN and no infinity, so they become null, "inf" and "-inf"."""
    return json.dumps(_plain(value), indent=2, allow_nan=False)
