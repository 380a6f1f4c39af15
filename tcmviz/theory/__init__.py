"""What the best possible predictor achieves: F, S, C and δ₀."""
