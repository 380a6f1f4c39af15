"""The Theory tab: Figure 4 of the paper, live."""
