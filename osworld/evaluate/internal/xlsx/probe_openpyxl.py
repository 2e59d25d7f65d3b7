"""Prints openpyxl.txt: what openpyxl demands of charts and drawings.

It hands openpyxl small elements, and notes which ones raise TypeError. Usage,
with openpyxl 3.1 installed: python3 probe_openpyxl.py > openpyxl.txt
"""

import functools
import importlib
import inspect
from typing import Any
from xml.etree.ElementTree import Element

openpyxl: Any = importlib.import_module("openpyxl")
base: Any = importlib.import_module("openpyxl.descriptors")
nested: Any = importlib.import_module("openpyxl.descriptors.nested")
lists: Any = importlib.import_module("openpyxl.descriptors.sequence")
ROOTS = [
    openpyxl.chart.chartspace.ChartSpace,
    openpyxl.drawing.spreadsheet_drawing.SpreadsheetDrawing,
]
# A key is "@name" for an attribute, and else the name of a child.
Parts = dict[str, "str | Element"]


def descriptor(cls: Any, key: str) -> Any:
    name = key.lstrip("@")
    return getattr(cls, name, None) or getattr(cls, "_" + name, None)


def child_class(desc: Any) -> Any:
    expected = getattr(desc, "expected_type", None)
    return expected if hasattr(expected, "from_tree") else None


def keys_of(cls: Any) -> list[str]:
    """Lists the attributes that cls may take, and the children it reads."""
    keys = []
    for name in dir(cls):
        desc = inspect.getattr_static(cls, name)
        is_child = hasattr(desc, "from_tree") or child_class(desc)
        if isinstance(desc, base.Descriptor) and is_child:
            keys.append(name.lstrip("_"))
    for name in inspect.signature(cls).parameters:
        if name.lstrip("_") not in keys and name != "kw":
            keys.append("@" + name.lstrip("_"))
    return [key for key in keys if "_" not in key]


def valid_text(desc: Any) -> str:
    if hasattr(desc, "values"):
        return min(str(value) for value in desc.values if value is not None)
    if hasattr(desc, "test_pattern"):
        guid = "{00000000-0000-0000-0000-000000000000}"
        fits = filter(desc.test_pattern.match, ["00000000", "1mm", "1%", guid])
        return next(fits, "1")
    return str(int(max(getattr(desc, "min", 0), 0)))


def part(cls: Any, key: str, text: "str | None") -> "str | Element":
    """Returns an attribute or child that holds text, or a valid child."""
    desc = descriptor(cls, key)
    if key.startswith("@"):
        return text or ""
    if isinstance(desc, lists.NestedSequence):
        return Element(key)
    if child_class(desc):
        return build(key, smallest(child_class(desc)))
    element = Element(key)
    if isinstance(desc, nested.NestedText):
        element.text = text
    elif text is not None:
        element.set(getattr(desc, "attribute", "val"), text)
    return element


def valid_part(cls: Any, key: str) -> "str | Element":
    return part(cls, key, valid_text(descriptor(cls, key)))


def build(tag: str, parts: Parts) -> Element:
    element = Element(tag)
    for key, content in parts.items():
        if isinstance(content, str):
            element.set(key[1:], content)
        else:
            element.append(content)
    return element


def outcome(cls: Any, parts: Parts) -> "type | None":
    try:
        cls.from_tree(build("e", parts))
    except Exception as error:
        return type(error)
    return None


@functools.cache
def smallest(cls: Any) -> Parts:
    """Returns the fewest parts with which cls is read."""
    parts: Parts = {}
    if outcome(cls, parts) is None:
        return parts
    for key in keys_of(cls):
        if not getattr(descriptor(cls, key), "allow_none", False):
            parts[key] = valid_part(cls, key)
    if outcome(cls, parts) is TypeError:
        parts = {key: valid_part(cls, key) for key in keys_of(cls)}
    for key in list(parts):
        rest = {k: v for k, v in parts.items() if k != key}
        if outcome(cls, rest) in (None, outcome(cls, parts)):
            parts = rest
    return parts


def is_required(cls: Any, key: str) -> bool:
    """Reports whether no other key can stand in for this one."""
    without = {k: v for k, v in smallest(cls).items() if k != key}
    return outcome(cls, without) is TypeError and all(
        outcome(cls, {**without, other: valid_part(cls, other)}) is TypeError
        for other in keys_of(cls)
        if other != key
    )


def describe(cls: Any, key: str) -> str:
    """Returns the entry for one key, or "" if it needs none."""
    parts, desc = smallest(cls), descriptor(cls, key)

    def refuses(content: "str | Element") -> bool:
        return outcome(cls, {**parts, key: content}) is TypeError

    is_attribute = key.startswith("@")
    if refuses(valid_part(cls, key)):
        return "" if is_attribute else key + "=never"
    entry = key + ("!" if is_required(cls, key) else "")
    if child_class(desc) and not is_attribute:
        listed = isinstance(desc, lists.NestedSequence)
        return f"{entry}={'[]' if listed else ''}{name_of(child_class(desc))}"
    kind = ""
    if refuses(part(cls, key, "x")):
        kind = "int" if refuses(part(cls, key, "1.5")) else "float"
        if not refuses(part(cls, key, "#N/A")):
            kind = "number"
    if is_attribute:
        return entry + ("=" + kind if kind else "")
    if refuses(part(cls, key, None)):
        kind += "!"
    if not kind and entry == key:
        return ""
    where = "text" if isinstance(desc, nested.NestedText) else "val"
    return f"{entry}={where}:{kind}"


names: dict[Any, str] = {}


def name_of(cls: Any) -> str:
    if cls not in names:
        taken = cls.__name__ in names.values()
        names[cls] = cls.__name__ + (str(len(names)) if taken else "")
    return names[cls]


def main() -> None:
    print(f"# From probe_openpyxl.py and openpyxl {openpyxl.__version__}.")
    for root in ROOTS:
        name_of(root)
    done = 0
    while done < len(names):  # describing a class names its children's
        cls = list(names)[done]
        done += 1
        entries = [describe(cls, key) for key in keys_of(cls)]
        if outcome(cls, {}) is TypeError:
            entries.append("*!")
        if outcome(cls, {**smallest(cls), "@other": ""}) is not TypeError:
            entries.append("@*")
        print(name_of(cls), *filter(None, entries))


if __name__ == "__main__":
    main()
