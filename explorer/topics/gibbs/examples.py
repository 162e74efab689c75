"""The Gibbs page's examples. The headlines were written and labelled for this app by a language model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CountSeries:
    """Comma-separated counts, one for each year from `first_year`."""

    counts: str
    first_year: int = 0


SERIES = {
    # Explosions that killed ten or more in British coal mines, 1851–1962 (Jarrett 1979, by year).
    "coal": CountSeries(
        "4,5,4,1,0,4,3,4,0,6,3,3,4,0,2,6,3,3,5,4,5,3,1,4,4,1,5,5,3,4,2,5,2,2,3,4,2,1,3,2,2,1,1,1,1,3,0,0,1,0,1,1,0,0,3,1,"
        "0,3,2,2,0,1,1,1,0,1,0,1,0,0,0,2,1,0,0,0,1,1,0,2,3,3,1,1,2,1,1,1,1,2,4,2,0,0,0,1,4,0,0,0,1,0,0,0,0,0,1,0,0,1,0,1",
        1851,
    ),
}

# Each headline has its class. With known=some, only the first KNOWN_HEADLINE_COUNT labels are used.
KNOWN_HEADLINE_COUNT = 2
CORPORA = {
    "headlines-en": (
        ("Late goal wins team cup match", "sport"),
        ("Party wins vote, passes tax law", "politics"),
        ("Coach praises team, praises goal", "sport"),
        ("Minister defends tax law", "politics"),
        ("Fans cheer cup goal", "sport"),
        ("Party minister loses vote", "politics"),
        ("Team loses match, fans blame coach", "sport"),
        ("Voters blame party, blame tax", "politics"),
        ("Coach defends late goal", "sport"),
        ("Voters cheer minister", "politics"),
        ("Fans vote, coach wins", "sport"),
        ("Minister praises stadium law", "politics"),
    ),
    "headlines-zh": (
        ("球队 绝杀 进球 赢得 杯赛 决赛", "体育"),
        ("议会 投票 通过 税收 法案", "政治"),
        ("教练 称赞 球队 称赞 进球", "体育"),
        ("部长 解释 税收 法案", "政治"),
        ("球迷 庆祝 杯赛 进球", "体育"),
        ("部长 输掉 议会 投票", "政治"),
        ("球队 输掉 决赛 球迷 批评 教练", "体育"),
        ("选民 批评 议会 批评 税收", "政治"),
        ("教练 解释 绝杀 进球", "体育"),
        ("部长 赢得 选民", "政治"),
        ("球迷 投票 支持 教练", "体育"),
        ("部长 称赞 球场 法案", "政治"),
    ),
}
