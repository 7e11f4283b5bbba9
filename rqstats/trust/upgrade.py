"""Bring the description of a stored model up to date, as it is opened."""

from typing import Any

import numpy as np

from rqstats.core.arrays import Arrays
from rqstats.core.errors import InputError

VERSION = 4  # a model without one is of format 3
_TAGS_OF_3 = {
    "KeptModel": "kept_model",
    "FittedModel": "fitted_model",
    "FittedStep": "fitted_step",
    "UserFront": "user_front",
    "UserHead": "user_head",
    "RadialKernel": "radial_kernel",
    "ToHome": "to_home",
    "Familiar": "components",
    "ExpectedError": "intervals",
}


def upgraded(stored: dict[str, Any], arrays: Arrays) -> Any:
    """The description in today's terms. Any new arrays are added to `arrays`."""
    version = stored.get("version", 3)
    if version > VERSION:
        raise InputError(f"its model has version {version}, from a newer rqstats. Upgrade rqstats.")
    return _From3(arrays).described(stored["kept"]) if version == 3 else stored["kept"]


class _From3:
    """Format 3 named classes as Python did, found signs by position, and knew no foreign sample."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    def described(self, old: Any) -> Any:
        if isinstance(old, list):
            return list(map(self.described, old))
        if not isinstance(old, dict):
            return old
        new = {key: self.described(value) for key, value in old.items()}
        if old.keys() == {"class", "fields"} and isinstance(old["class"], str):
            new["class"] = _TAGS_OF_3.get(old["class"], old["class"].lower())
            getattr(self, f"_{new['class']}", lambda _: None)(new["fields"])
        return new

    def _value(self, described: Any) -> Any:
        return self.arrays[described["array"]]

    def _array(self, value: Any) -> Any:
        self.arrays[name := f"array_{len(self.arrays)}"] = value
        return {"array": name}

    def _by_sign(self, first: str, weights: Any) -> Any:
        parts = zip((first, "t2", "shift", "energies"), np.split(weights, [1, 2, 3]), strict=True)
        return {"entries": {name: self._array(part) for name, part in parts}}

    def _step(self, fields: Any) -> None:
        if fields["kind"] == {"step": "despike"}:
            settings = {"width": 3} | dict(fields["settings"])
            fields["settings"] = list(map(list, (settings | {"narrow": settings["width"]}).items()))

    def _components(self, fields: Any) -> None:
        fields["derivatives"] = fields.pop("slopes")

    def _intervals(self, fields: Any) -> None:
        weights = [self._by_sign("constant", each) for each in self._value(fields.pop("weights")).T]
        expected = {"weights": weights, "low": fields.pop("low"), "high": fields.pop("high")}
        fields["expected"] = {"class": "expected_error", "fields": expected}

    def _confidence(self, fields: Any) -> None:
        weights = self._value(fields["weights"])
        fields["centres"] = self._by_sign("margin", self._value(fields.pop("centre")))
        fields["weights"] = self._by_sign("margin", weights) if weights.any() else {"entries": {}}

    def _kept_model(self, fields: Any) -> None:
        mean = self._value(fields["familiar"]["fields"]["mean"])
        trust = fields["trust"]["fields"]
        trust["energy_limits"] = trust.pop("familiar_limits")
        trust["foreign_limits"] = {"entries": {}}
        # Only the words of a reason depend on this: white noise, somewhat under the last limit.
        limits = self._value(trust["energy_limits"])
        widths = np.diff([0, *2 ** np.arange(1, len(limits)), len(mean)])
        trust["usual_energies"] = self._array(limits[-1] * (mean @ mean) / 4 * widths / widths[-1])
        fields["familiar"] = {"class": "familiar", "fields": {"inputs": fields["familiar"]}}
        fields["digests"] = self._array(np.empty(0, np.int64))
        fields["anchors"] = self._array(np.empty((0, len(mean))))
        fields["clean_rmse"] = self._array(np.zeros(len(fields["targets"])))
        if probe := fields["probe"]:
            probe["entries"]["spectra"] = probe["entries"].pop("spectrum")
            for name, row in probe["entries"].items():
                probe["entries"][name] = self._array(self._value(row)[None])
