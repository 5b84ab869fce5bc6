"""Episodes spliced from the benchmark data's four clips of footage, so that what each frame holds is known."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rhapsody_dataset import Word
from rhapsody_dataset.ffmpeg import run_ffmpeg

TURN_S = 3
"""On a panel, each talks for this long in turn."""

# A file, and the crop of it as width:height:x:y.
FOOTAGE = {
    "debate": ("debate", "1280:720:0:0"),
    "split": ("split_screen", "1280:720:0:0"),
    "diner": ("off_centre", "1280:720:0:0"),
    "head": ("one_head", "700:700:0:0"),
    "close-up": ("one_head", "700:394:0:30"),
    "upright": ("off_centre", "404:720:240:0"),
    "wall": ("off_centre", "640:360:640:0"),
    "hands": ("off_centre", "640:360:560:360"),
    "a": ("debate", "630:720:0:0"),
    "b": ("debate", "630:720:650:0"),
    "c": ("off_centre", "630:720:130:0"),
    "d": ("split_screen", "456:520:176:0"),
    "e": ("split_screen", "456:520:652:0"),
}
LETTERING = "".join(
    f",drawbox={160 + 150 * word}:{240 + 110 * line}:{60 + (37 * (word + 3 * line)) % 70}:40:black:fill"
    for line in range(6)
    for word in range(8)
)


class Tile(NamedTuple):
    """Some footage from `start` seconds on, at a place in the picture."""

    footage: str
    start: float
    x: int = 0
    y: int = 0
    width: int = 1920
    height: int = 1080


class Scene(NamedTuple):
    """One shot."""

    name: str
    seconds: int
    faces: int
    """How many should be framed. With more than two, they talk in turn."""
    tiles: Sequence[Tile]
    ground: str = "black"
    filters: str = ""


class Spliced(NamedTuple):
    """An episode."""

    scenes: Sequence[Scene]
    rate: str = "25"
    size: str = "1920x1080"
    filters: str = "null"
    rotation: int = 0

    @property
    def starts(self) -> list[int]:
        """When each scene starts, and the last one ends."""
        return [sum(scene.seconds for scene in self.scenes[:count]) for count in range(len(self.scenes) + 1)]

    def words(self) -> tuple[Word, ...]:
        """Made-up words, three a second, whose speaker changes with each turn."""
        words = []
        for scene, start in zip(self.scenes, self.starts, strict=False):
            for at in range(3 * scene.seconds):
                text = "So the whole point of starting early is compounding.".split()[at % 9]
                speaker = f"{scene.name.title()} {'ABCD'[at // (3 * TURN_S) % max(1, scene.faces)]}"
                words.append(Word(text, start + at / 3, start + at / 3 + 0.3, speaker))
        return tuple(words)


def _row(footage: str, start: float, y: int, width: int, height: int, gap: int) -> list[Tile]:
    left = (1920 - len(footage) * (width + gap) + gap) // 2
    return [Tile(name, start, left + at * (width + gap), y, width, height) for at, name in enumerate(footage)]


def _cuts(later: float, split_at: float, filters: str = "") -> list[Scene]:
    wall = Tile("wall", 0)
    scenes = [
        Scene("debate", 4, 2, [Tile("debate", later)]),
        Scene("off centre", 4, 1, [Tile("diner", later)]),
        Scene("slide", 2, 0, [], "white", LETTERING),
        Scene("split screen", 4, 2, [Tile("split", split_at)]),
        Scene("wide one", 3, 1, [wall, Tile("diner", later, 900, 500, 640, 360)]),
        Scene("pillarbox", 3, 1, [Tile("head", later / 2, 420, 0, 1080, 1080)]),
        Scene("wide two", 4, 2, [wall, *_row("ae" if later else "db", later, 460, 280, 320, 500)]),
        Scene("no face", 2, 0, [Tile("hands", 4 + later / 2)]),
        Scene("close-up", 3, 1, [Tile("close-up", later / 2)]),
        Scene("presenter", 3, 0, [Tile("head", later / 2, 1600, 760, 300, 300)], "white", LETTERING),
        Scene("brief", 1, 1, [Tile("diner", later + 3)]),
    ]
    return [scene._replace(filters=scene.filters + filters) for scene in scenes]


def _panels(start: float, three: str, four: str) -> list[Scene]:
    grid = [*_row(four[:2], start, 0, 472, 536, 8), *_row(four[2:], start, 544, 472, 536, 8)]
    return [Scene("three", 9, 3, _row(three, start, 180, 630, 720, 10)), Scene("four", 12, 4, grid)]


_UPRIGHT = Scene("upright", 4, 1, [Tile("upright", 4, 0, 0, 720, 1280)])
TUNING = {"cuts": Spliced(_cuts(0, 0)), "panel": Spliced(_panels(0, "ace", "bdca"))}
"""The episodes that the framing's constants were chosen on."""
REPORTING = {
    "cuts": Spliced(_cuts(4, 11, ",hflip,eq=gamma=0.8,noise=alls=6:allf=t"), rate="30000/1001"),
    "panel": Spliced(_panels(4, "dbc", "ecab"), filters="hflip"),
    "portrait": Spliced([_UPRIGHT], size="720x1280"),
    "rotated": Spliced([_UPRIGHT], size="720x1280", filters="hflip,transpose=clock", rotation=90),
    "variable": Spliced(
        [Scene("split screen", 3, 2, [Tile("split", 6)]), Scene("off centre", 3, 1, [Tile("diner", 5)])],
        rate="30",
        filters="select='gt(mod(n*n,7),0)*lt(mod(n,20),17)'",
    ),
}
"""The same people at other moments and in other seats, and in part mirrored, darkened and grainy."""


def splice(episode: Spliced, data: Path, destination: Path) -> None:
    """Write an episode, with speech under it."""
    inputs, filters, count = ["-i", str(data / "audio" / "nasa_interview.mp3")], [], 0
    for number, scene in enumerate(episode.scenes):
        filters.append(f"color={scene.ground}:s={episode.size}:r={episode.rate}:d={scene.seconds}[s{number}_0]")
        for at, tile in enumerate(scene.tiles):
            file, crop = FOOTAGE[tile.footage]
            inputs += ["-ss", str(tile.start), "-t", "5", "-i", str(data / "video" / f"{file}.mp4")]
            count += 1
            timing = _in_turn(at) if scene.faces > 2 else ""
            filters.append(f"[{count}:v]crop={crop},scale={tile.width}:{tile.height},setsar=1{timing}[t{count}]")
            filters.append(f"[s{number}_{at}][t{count}]overlay={tile.x}:{tile.y}[s{number}_{at + 1}]")
        filters.append(f"[s{number}_{len(scene.tiles)}]trim=duration={scene.seconds}{scene.filters}[s{number}]")
    joined = "".join(f"[s{number}]" for number in range(len(episode.scenes)))
    filters.append(f"{joined}concat=n={len(episode.scenes)},fps={episode.rate},{episode.filters}[out]")
    stored = destination.with_suffix(".stored.mp4")
    run_ffmpeg(
        *[*inputs, "-filter_complex", ";".join(filters), "-map", "[out]", "-map", "0:a", "-fps_mode", "vfr"],
        *["-t", str(episode.starts[-1]), "-preset", "superfast", "-crf", "24", str(stored)],
        task="Splicing failed",
    )
    turned = ["-display_rotation", str(episode.rotation), "-i", str(stored), "-c", "copy", str(destination)]
    run_ffmpeg(*turned, task="Splicing failed")
    stored.unlink()


def _in_turn(seat: int) -> str:
    """Everybody in the footage talks, so a listener is made by playing it at a tenth of its speed."""
    before = seat * TURN_S / 10
    return f",setpts='(T+9*min(T,{before})+9*max(0,T-{before + TURN_S}))/TB',framerate=25:scene=100"
