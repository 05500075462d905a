"""Made-up tables with a known pattern, for tests of the learner's controls."""

import random

import numpy as np
import pandas as pd


def noisy(seed=0, rows=400, classes=2, noise=0.15):
    """Numbers, text and a boolean, some with gaps. The class `y` follows several of them, but not always."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "a": random.normal(size=rows).round(2),
            "b": random.integers(10, size=rows),
            "c": random.choice(list("pqrst"), rows, p=[0.4, 0.3, 0.2, 0.09, 0.01]),
            "d": random.random(rows) < 0.4,
        }
    )
    signal = 1 * (table.a > 0.3) + (table.b > 6) + (table.c.isin(["q", "s"]) & table.d) + 2 * (table.a < -1)
    codes = np.where(random.random(rows) < noise, random.integers(classes, size=rows), signal % classes)
    table["y"] = np.array(list("klmn"))[codes]
    for name in "ac":
        table.loc[random.random(rows) < 0.08, name] = None
    return table


def loans(rows=1000, seed=0):
    """About 5% are bad, mostly where income is missing, and even there most are good."""
    random = np.random.default_rng(seed)
    unknown = random.random(rows) < 0.12
    return pd.DataFrame(
        {
            "income": np.where(unknown, np.nan, random.normal(50, 12, rows).round()),
            "age": random.integers(20, 70, rows),
            "region": random.choice(["north", "south", "east"], rows),
            "status": np.where(random.random(rows) < np.where(unknown, 0.33, 0.012), "bad", "good"),
        }
    )


def grades():
    """Classes split 7/7/86. Each rare one gathers in a region of its own, where it is still the minority."""
    counts = {"north": (60, 10, 130), "south": (10, 60, 130), "centre": (0, 0, 600)}
    rows = [
        (region, grade)
        for region, sizes in counts.items()
        for grade, size in zip(("low", "high", "usual"), sizes, strict=True)
        for _ in range(size)
    ]
    return pd.DataFrame(rows, columns=["region", "grade"])


MERCHANTS = {
    "food": ("UBER EATS", "MCDONALDS", "STARBUCKS", "WHOLE FOODS"),
    "transport": ("UBER TRIP", "SHELL OIL", "LYFT RIDE", "METRO CARD"),
    "leisure": ("NETFLIX.COM", "SPOTIFY", "STEAM GAMES", "AMC THEATRES"),
    "shopping": ("AMAZON MKTP", "WALMART", "TARGET", "BEST BUY"),
    "bills": ("COMCAST", "AT&T WIRELESS", "CITY WATER"),
}
CHINESE_MERCHANTS = {
    "餐饮": ("美团外卖", "麦当劳", "星巴克", "海底捞"),
    "交通": ("滴滴出行", "中国石化", "美团单车", "北京地铁"),
    "娱乐": ("爱奇艺", "腾讯视频", "万达影城", "网易云音乐"),
    "购物": ("京东商城", "淘宝", "沃尔玛", "拼多多"),
    "账单": ("中国移动", "国家电网", "自来水公司"),
}


def transactions(rows=1500, seed=0, merchants=MERCHANTS, forms=("POS {} {}", "CARD {} {}")):
    chance, pairs = random.Random(seed), [(name, kind) for kind, names in merchants.items() for name in names]
    lines = [
        (chance.choice(forms).format(name, chance.randrange(1000, 10_000)), chance.randrange(100, 9000) / 100, kind)
        for name, kind in chance.choices(pairs, k=rows)
    ]
    return pd.DataFrame(lines, columns=["description", "amount", "category"])
