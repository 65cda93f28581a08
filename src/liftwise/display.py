"""How every result shows itself. The views are imported on first use."""


class Displayed:
    def __repr__(self) -> str:
        from liftwise.views.dispatch import as_text

        return as_text(self)
