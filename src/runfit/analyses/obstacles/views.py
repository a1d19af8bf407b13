"""What figures and reports call the models of the obstacle tables."""

MODEL_LABELS = {
    "extended": "Changing risk and skill",
    "constant": "Constant risk",
    "gamma": "Gamma curve",
}
