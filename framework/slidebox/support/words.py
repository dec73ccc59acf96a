"""Figures and their names, as a reader wants them."""

NAMES = {
    "ap": "Average precision",
    "log_average_miss_rate": "Log-average miss rate",
    "f_score": "F-score",
    "pooled_f_score": "Pooled F-score",
    "training_seconds": "Training (s)",
    "testing_seconds": "Testing (s)",
    "peak_memory_mb": "Peak memory (MB)",
}
ACRONYMS = {"ap", "ap50", "ap75", "auc", "coco", "fppw", "moda", "modp", "roc"}
COUNTS = ("images", "objects")


def figure_name(name: str) -> str:
    """A key of metrics.json, as a heading."""
    if name.startswith("validation_"):
        return f"{figure_name(name.removeprefix('validation_'))}, validation"
    text = " ".join(word.upper() if word in ACRONYMS else word for word in name.split("_"))
    return NAMES.get(name, text[:1].upper() + text[1:])


def figure_text(value: float) -> str:
    """Enough digits to tell 0.9875 from 0.988, where it matters."""
    if abs(value) >= 100 or (value == round(value) and abs(value) > 1):
        return f"{value:,.0f}"
    return f"{value:.4f}" if 0.97 < value < 1 or 0 < value < 0.01 else f"{value:.3f}"


def counted(count: int, noun: str) -> str:
    """Such as "1 image" or "2,000 images"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
