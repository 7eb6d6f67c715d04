"""The model-written development set: its sources, and the code that makes videos of them."""
