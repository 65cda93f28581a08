"""Pages as HTML: a report in one file, or a notebook's output."""
