"""DMN 1.1 to 1.5.

>>> model = load(Path("refund-limits.dmn").read_bytes())
>>> model.find("refundLimit").evaluate(normalize({"amount": 900, "tier": "gold"})).output
"""

from kirto.engine.dmn.files import load, read

__all__ = ["load", "read"]
