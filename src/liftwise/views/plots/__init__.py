"""Matplotlib plots. Matplotlib is imported by the first that is drawn; `liftwise.plots` lists them."""
