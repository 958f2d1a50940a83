"""What the two processes tell each other over their pipes. Runs travel through the store."""

from dataclasses import dataclass

from linkcheck.items import Result
from linkcheck.options import Options


@dataclass
class Look:
    """Something has changed in the store."""


@dataclass
class Question:
    number: int
    link: str
    options: Options


@dataclass
class Forget:
    """Nobody waits for this question's answer any more."""

    number: int


@dataclass
class Answer:
    number: int
    result: Result


@dataclass
class Pulse:
    """The crawl's event loop is turning."""

    pid: int
    checked: dict[str, int]  # By verdict, since this crawl began.


Order = Look | Question | Forget
