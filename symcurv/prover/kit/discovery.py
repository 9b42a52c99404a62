"""Finding claims: those that ship with symcurv, and those in a user's script."""

import pkgutil
import runpy
import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from symcurv.errors import InputError
from symcurv.prover.kit.claims import DECLARED, Claim, explain

_SHIPPED = "symcurv.proofs"


def claims_in(namespace: Mapping[str, Any]) -> list[Claim]:
    """The claims that a script declared, in order, and then any that it imported."""
    values = [*namespace.get(DECLARED, []), *namespace.values()]
    return list(dict.fromkeys(value for value in values if isinstance(value, Claim)))


def load_claims(path: Path | str) -> list[Claim]:
    """Run a Python script and collect its claims. As under `python`, it can import the files beside it."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"cannot read {path}: there is no such file")
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        claims = claims_in(runpy.run_path(str(path)))
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {path}: {explain(error, str(path))}") from None
    finally:
        sys.path.remove(folder)
    if not claims:
        raise InputError(f'{path} declares no claim: put @symcurv.claim("an-id") above a function')
    return claims


def shipped_claims() -> list[Claim]:
    """In the papers' order. A claim that the order omits comes last."""
    package = import_module(_SHIPPED)
    names = (module.name for module in pkgutil.iter_modules(package.__path__))
    scripts = (import_module(f"{_SHIPPED}.{name}") for name in names if not name.startswith("_"))
    places = {id: place for place, id in enumerate(package.ORDER)}
    claims = dict.fromkeys(claim for script in scripts for claim in claims_in(vars(script)))
    return sorted(claims, key=lambda claim: places.get(claim.id, len(places)))
