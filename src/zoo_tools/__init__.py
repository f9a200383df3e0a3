"""The zoo-ar command and the library calls behind it, which are imported when first used."""

import importlib
from typing import TYPE_CHECKING

__all__ = ["Bout", "Budget", "Result", "analyze"]

if TYPE_CHECKING:
    from zoo_tools.batch.result import Result
    from zoo_tools.batch.run import analyze
    from zoo_tools.report.tables import Bout, Budget
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "run" if name == "analyze" else "result"
        return getattr(importlib.import_module(f"{__name__}.batch.{module}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
