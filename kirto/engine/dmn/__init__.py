"""DMN 1.1 to 1.5.

>>> model = load(Path("refund-limit.dmn").read_bytes())
>>> model.find("refundLimit").evaluate(normalize({"recommendation": "refund", "cause": "damaged"})).output
"""

from kirto.engine.dmn.files import load, read

__all__ = ["load", "read"]
