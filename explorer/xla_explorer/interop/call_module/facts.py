"""The calling convention of a call and its checks, kept on the instruction for the inspector.

They are frontend attributes, which XLA ignores, so they last wherever the HLO goes.
"""

from __future__ import annotations

from ...engine.tasks.call_module import FIRST_PORTABLE, FIRST_WITH_ASSERTIONS, CallSite, Specialised
from ...hlo import Instruction
from ...hlo.attributes import fields
from .attributes import Attributes

_PREFIX = "call_module_"
_LABELS = {
    "version": "XlaCallModule version",
    "main": "Type of main",
    "platforms": "Platforms",
    "platform_index": "Platform index",
    "tokens": "Tokens",
    "refinement": "Shape refinement",
    "functions": "function_list",
    "partitioner": "Partitioner",
    "platform_check": "Platform check",
    "assertions": "Shape assertions",
    "outputs": "Sout and Tout",
    "ignored_checks": "Disabled to no effect",
}
_CHECKS = ("platform", "shape_assertions")


def call_facts(instruction: Instruction) -> tuple[tuple[str, str], ...]:
    """(label, text) pairs for a call that `xla_call_module` made; none for anything else."""
    if _PREFIX not in instruction.attribute_text:
        return ()
    found = fields(instruction.attributes.get("frontend_attributes", ""))
    return tuple(
        (label, found[_PREFIX + key]) for key, label in _LABELS.items() if _PREFIX + key in found
    )


def frontend_attributes(
    attributes: Attributes, site: CallSite, done: Specialised
) -> dict[str, str]:
    """What `call_facts` reads."""
    old = " (old text upgraded, tuples flattened)" if site.version < FIRST_PORTABLE else ""
    index, tokens = done.platform_index, (done.token_arguments, done.token_results)
    facts = {
        "version": f"{site.version}{old}",
        "main": done.declared,
        "platforms": ", ".join(site.platforms) or "any",
        "platform_index": ""
        if index is None
        else f"argument 0 is {index}, for {site.platforms[index]}",
        "tokens": "{} supplied, {} dropped from the results".format(*tokens) if any(tokens) else "",
        "refinement": "ran on the arguments' shapes" if done.refined else "not needed",
        "functions": f"{site.function_count} given" if site.function_count else "",
        "partitioner": "Shardy" if site.use_shardy_partitioner else "",
        "platform_check": _platform_check(attributes, site),
        "assertions": _assertion_check(attributes, done.assertion_count),
        "outputs": "passed",
        "ignored_checks": ", ".join(sorted(site.disabled_checks.difference(_CHECKS))),
    }
    return {_PREFIX + key: text for key, text in facts.items() if text}


def _disabled(attributes: Attributes, check: str) -> str:
    if check in attributes.disabled_checks:
        return "disabled by disabled_checks"
    return "disabled by TF_XLA_FLAGS" if check in attributes.disabled_by_flag else ""


def _platform_check(attributes: Attributes, site: CallSite) -> str:
    if not site.platforms:
        return "skipped: no platforms are listed"
    listed = "is listed" if site.platform in site.platforms else "is not listed"
    return f"{_disabled(attributes, 'platform') or 'passed'}: {site.platform} {listed}"


def _assertion_check(attributes: Attributes, count: int) -> str:
    if attributes.version < FIRST_WITH_ASSERTIONS and count:
        return f"not checked before version {FIRST_WITH_ASSERTIONS}: {count} dropped"
    if disabled := _disabled(attributes, "shape_assertions"):
        return f"{disabled}: {count} dropped"
    return f"passed: {count} checked" if count else "none in the module"
