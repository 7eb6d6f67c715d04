"""One file for each kind of metric. `stepnote.evaluation.scoring` lists and runs them."""
