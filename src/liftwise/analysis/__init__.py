"""From summaries to results: figures, checks and the decision."""
