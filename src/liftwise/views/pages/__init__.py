"""What each result has to say, as blocks. The report, the notebook and Markdown all render these."""
