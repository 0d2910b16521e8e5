"""Colours of the plots and the report."""

# The Okabe-Ito palette, which is distinguishable under all common colour vision deficiencies.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
CATEGORY_COLORS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, "#000000")
SIGN_COLORS = {1: BLUE, -1: VERMILION, 0: "#6B6B6B"}
