"""What a column's name says of it, in the public schemas and in the major languages.

The patterns are matched against `words_of` a name. They only make a column a candidate: its values decide.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple


def _folded(text: str) -> str:
    """Without accents, and with one spelling for full-width letters and Korean syllables."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return plain.translate(str.maketrans({"ø": "o", "ł": "l", "\u0131": "i", "ß": "ss"}))


def _any_of(inside: str, whole: str = "") -> re.Pattern[str]:
    """Finds any of the patterns `inside` anywhere, and any of `whole` as words. `_` stands for an optional space."""
    options = [*inside.split(), *(rf"\b{word}\b" for word in whole.split())]
    return re.compile(_folded("|".join(options)).replace("_", " ?"))


FLOORS = _any_of(
    "floor flrs storey stories storys levels etage niveaux geschoss stockwerk kerro kerrlkm bouwla verdieping plantas "
    "pisos andares pavimento num_pian kondygn podlaz poschod emelet szintsz vaning etasje korrus kat_(sayi|aded) "
    "lantai этаж etazh поверхов поверхів όροφ קומות komot طوابق طبقات 层 層 階 층 ชั้น so_tang",
    "story flr lvls? (nb|num|no|n)_(lev|niv|etg|level|fl) niveles piani piso andar pavs? lkond gastw aog "
    "building_l(e|ev|eve|evel)? gro_flo_co num_stor[a-z]*",
)
NOT_FLOORS = _any_of(
    "area space fl(ae|a)che surf superf opperv sq_(ft|m) ratio plate plan\\b elev roof attic dach first ground_floor "
    "finish per_floor площад 面积 面積 면적 (kerros|korrus)_?ala",
    "min(imum)? gfa far ffe m_2 sf ft m z",
)
HEIGHT = _any_of(
    "heigh hgt hght h(oe|o)he hoogte hauteur altura altezza alcada korkeus korgus hojd hoyde wysok vyska visina "
    "magassag inaltime yukseklik augstum aukstis tinggi chieu_cao высот vysota висот височин ύψος גובה ارتفاع "
    "高 높이 ความสูง",
    "(rel|abs)?_h(_(max|min|mean|avg|med))? hei|heig ht (bldg?|build|building)_(h|he|ht) haut alt un_vol_av",
)
LEVEL = _any_of(
    "elev altit absol abs_h sea_level datum quota 标高 標高 高程 海拔 отметк b_3_h h_dak h_maaiveld roof_0_\\d "
    "ground_0_\\d (roof|ground|eaves?|ridge|top|base)_(level|lvl) ^(dach|roof)_(min|max)$",
    "z z_(min|max|mean) (min|max)_z abs a?msl asl ahd nap nh?n ngf navd aod cota kote ele? dsm dtm dem dgm maaiveld",
)
RELATIVE = _any_of("relativ rel_h above_?gr oberird measured_h height_a\\b", "rel ag agl ndsm ndom")
GROUND = _any_of(
    "ground grnd grund_h terrain maaiveld boden gel(ae|a)nde suelo terreno suolo piede absolute?_min "
    "abs_h_min 地面 地盤 земл",
    "gnd grd sol base dtm dem dgm mnt surf grade mv",
)
ROOF = _any_of("roof toit dach cubierta tetto ridge first faite colmo крыш 屋", "dak top nok peak dsm")
EAVE = _any_of("eave trauf goot goutti gronda alero cornice wall roof_base 軒 檐", "(rel|abs)_h_2")
BELOW = _any_of(
    "below under basement cellar sous_sol unter(ird|g) keller kellar kelder sotano bajo_ras interrat subsolo podziem "
    "подзем 地下 지하",
    "bg ug ugrnd und",
)
# A column that describes a measure, or measures something other than the building.
ABOUT = _any_of(
    "source method accura precis confid quality error uncert status reference date year type limit allow permit "
    "zoning ceiling tree flood water parapet chimney antenna lod_\\d.*(vol|rmse) 高校 高速",
    "id src acc prec conf err rmse std(_?dev)? sd var ref code class cat units? uom has is count sum range diff "
    "order index than flag cells pixels points variety majority minority",
)
LEAST = _any_of("minim lowest", "min mi$ (h|z|relative|absolute|height)min")
MOST = _any_of("max highest peak")
TYPICAL = _any_of("mean avg average median moyen mittel gemiddeld", "med p_\\d\\d \\d\\d_p 0_\\d\\d")
AREA = _any_of("area fl(ae|a)che superf oppervl surface sq_f shape_st_ar")
PERCENTILE = re.compile(r"\b(?:[p0] (\d\d)|(\d\d) p)\b")
UNIT_OF = re.compile(r"(.+) (units?|uom)")  # a column that gives another's unit, as INSPIRE's do
PLAIN_NAMES = re.compile(r"(building |bldg? |measured )?height|building l\w*|num(ber of)? floors|floors")
STANDARD = re.compile(
    r"ele|levels?|floors?|(min|max|est|roof|eave|building)_?(height|floor|levels?|ele)"
    r"|measuredHeight|storeysAboveGround"  # the readers of city models copy these to OpenStreetMap's tags
)
# Where a name in one letter case falls into words, as MINHEIGHT, GROUNDZ and hgt_maxcm do.
JOINTS = re.compile(r"(?<=[a-z]{3})(?=height|hgt|elev|(cm|mm|ft)$)|(?<=height)|(?<=ound|roof|eave|base)(?=z$)")
UNIT_WORDS = {
    "ft": _any_of("feet", "ft foot$"),
    "mm": _any_of("millimet", "mm"),
    "cm": _any_of("centimet", "cm"),
    "dm": _any_of("decimet", "dm"),
    "m": _any_of("meter metre", "m$"),
}


class ColumnName(NamedTuple):
    """What a name says. `kind` is floors, top (a height or a roof's level), ground, area, unit, or empty."""

    kind: str
    words: str

    def has(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.words))

    @property
    def is_level(self) -> bool:
        """Whether it says that the values count from a datum, such as the sea."""
        return self.has(LEVEL) and not self.has(RELATIVE)

    @property
    def is_statistic(self) -> bool:
        return self.has(MOST) or self.has(TYPICAL)

    @property
    def is_below_top(self) -> bool:
        """Whether it names the eaves or the lowest of several values."""
        return self.has(EAVE) or self.has(LEAST)

    @property
    def unit(self) -> str | None:
        return next((unit for unit, pattern in UNIT_WORDS.items() if self.has(pattern)), None)

    @property
    def rank(self) -> tuple[int, ...]:
        """Sorts first the name that is likeliest to be the whole building's.

        The percentile nearest the 70th, or a mean, comes before the highest point, which may be a chimney or a tree.
        """
        is_plain = bool(PLAIN_NAMES.fullmatch(self.words))
        is_above = self.kind == "floors" and self.has(RELATIVE)
        percentile = int(found[1] or found[2]) if (found := PERCENTILE.search(self.words)) else 50
        return self.is_below_top, not is_above, not is_plain, self.has(MOST), abs(percentile - 70), self.has(ROOF)


def words_of(name: str) -> str:
    """A name as lower-case words: `RelHMax` gives "rel h max", and `b3_h_dak_70p` "b 3 h dak 70 p"."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=\D)|(?<=\D)(?=\d)", " ", _folded(name))
    parted = JOINTS.sub(" ", _folded(parted.lower()))
    return " ".join(re.findall(r"[^\W_]+", parted))


def other_measures(columns: Iterable[str], read: Collection[str]) -> list[str]:
    """The columns that are named like floors or heights, and are neither `read` nor OpenStreetMap's or Overture's."""
    added = (name for name in columns if name not in read and ":" not in name and not STANDARD.fullmatch(name))
    return [name for name in added if read_name(name).kind in ("floors", "top")]


@lru_cache(maxsize=4096)
def read_name(name: str) -> ColumnName:
    words = words_of(name)
    is_vertical = HEIGHT.search(words) or LEVEL.search(words)
    is_floors = FLOORS.search(words) and not re.search("(roof|ground|sea|base) levels", words)
    if name.startswith(("geometry:", "roof:")) or name == "maxheight" or BELOW.search(words):
        kind = ""
    elif is_vertical and UNIT_OF.fullmatch(words):
        kind = "unit"
    elif AREA.search(words) and not is_vertical:
        kind = "" if is_floors else "area"
    elif ABOUT.search(re.sub(r"\bcount\b", "", words) if is_floors else words):
        kind = ""
    elif is_floors:  # a floor's own height is neither
        kind = "" if (is_vertical and not words.endswith("above ground")) or NOT_FLOORS.search(words) else "floors"
    elif GROUND.search(words) and not RELATIVE.search(words) and not (ROOF.search(words) or EAVE.search(words)):
        kind = "ground" if is_vertical or " " not in words else ""
    else:
        kind = "top" if is_vertical else ""
    return ColumnName(kind, words)
