"""Tell MJCF from URDF, and refuse the other formats that robots come in by name."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short

_UNSUPPORTED = (".sdf", ".usd", ".usda", ".usdc", ".mjb")
SUFFIXES = (".xml", ".mjcf", ".urdf", ".xacro", *_UNSUPPORTED)
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)


def read_xml(path: Path) -> bytes:
    """The file without its comments, whose lines are kept. Robots' files have `--` in them, which XML forbids."""
    if path.suffix.lower() in _UNSUPPORTED:
        raise Sim2SimError(f"{short(path)} is not MJCF or URDF. Give the file that it was made from, or export one.")
    try:
        return _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), path.read_bytes())
    except OSError as error:
        raise Sim2SimError(f"Cannot read {short(path)}: {error.strerror}.") from None


def is_mjcf(xml: bytes) -> bool:
    """MuJoCo accepts files that an XML parser does not, so this looks only at the first tag."""
    first = re.search(rb"<(\w+)", xml)
    return first is not None and first[1] == b"mujoco"


def parse_urdf(xml: bytes) -> Element:
    """The `<robot>` element. Errors do not name the file, which the caller adds."""
    builder, parser = TreeBuilder(), expat.ParserCreate()  # With no namespaces: Gazebo's tags use undeclared prefixes.
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    try:
        parser.Parse(xml.lstrip(), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise Sim2SimError(f"it is not well-formed XML ({error})") from None
    robot = builder.close()
    if robot.tag != "robot":
        raise Sim2SimError(f"it starts with <{robot.tag}>, not with MJCF's <mujoco> or URDF's <robot>")
    if any(element.tag.startswith("xacro:") for element in robot.iter()):
        raise Sim2SimError("it has xacro macros. Expand them with `xacro FILE > robot.urdf`, and give that")
    return robot
