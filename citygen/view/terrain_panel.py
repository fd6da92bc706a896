"""Sliders for a terrain's settings in a notebook, beside a map that follows them."""

import html
import io
import math
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import PIL.Image

from citygen.config.terrain import HINTS, PRESETS, Terrain, load_terrain, save_terrain
from citygen.errors import CitygenError, missing_extra
from citygen.themes.terrain.surface import open_surface
from citygen.themes.terrain.surface.picture import shaded_map

try:
    import ipywidgets as widgets
except ImportError:
    raise missing_extra("terrain_panel", "notebook") from None

MAP_PIXELS = 420
# Each tab's sliders: the lowest and highest values and the step, or None for a logarithmic one.
TABS: dict[str, dict[str, tuple[float, float, float | None]]] = {
    "Noise": {
        "seed": (0, 100, 1),
        "size": (100, 10_000, 100),
        "amplitude": (0, 2000, 5),
        "frequency": (0.0001, 0.01, None),
        "octaves": (1, 12, 1),
        "persistence": (0, 1, 0.01),
        "sea_level": (0, 500, 0.5),
    },
    "Forms": {
        "ridges": (0, 1, 0.05),
        "erosion": (0, 1, 0.05),
        "coast": (0, 1, 0.05),
        "terraces": (0, 12, 1),
        "gorge": (0, 2000, 25),
    },
    "Volume": {"overhang": (0, 50, 1), "caves": (0, 1, 0.05), "cave_frequency": (0.001, 0.1, None)},
    "Cover": {
        "sand_height": (0, 30, 0.1),
        "rock_height": (0, 3000, 10),
        "rock_slope": (0, 90, 1),
        "ice_height": (0, 3000, 10),
        "ice_slope": (0, 90, 1),
    },
}
INTEGER_KEYS = ("seed", "octaves", "terraces")
CONTROL_STYLE: dict[str, Any] = {"style": {"description_width": "8em"}, "layout": {"width": "26em"}}


class TerrainPanel(widgets.VBox):
    """The panel of `citygen.terrain_panel`. `settings` holds the sliders' values, and `city` the last build or None."""

    def __init__(self, settings: Terrain, out: str | PathLike[str], build: Callable[..., Any]) -> None:
        self._builder = build
        self.settings, self.city, self._is_syncing = settings, None, False
        self._controls = {key: _slider(key, *span) for tab in TABS.values() for key, span in tab.items()}
        self._controls["preset"] = widgets.Dropdown(options=PRESETS, description="preset", **CONTROL_STYLE)
        self._controls["mode"] = widgets.Dropdown(
            options=["heightfield", "volume"], description="mode", **CONTROL_STYLE
        )
        self._controls["water"] = widgets.Checkbox(description="water", **CONTROL_STYLE)
        self._file = widgets.Text("terrain.yaml", description="file", **CONTROL_STYLE)
        self._out = widgets.Text(str(out), description="build folder", **CONTROL_STYLE)
        self._map = widgets.Image(format="jpeg", width=MAP_PIXELS, layout={"align_self": "flex-start"})
        self._status, self._view = widgets.HTML(), widgets.VBox()
        keys = {name: list(tab) for name, tab in TABS.items()}
        keys["Noise"].append("water")
        keys["Volume"].insert(0, "mode")
        pages = [widgets.VBox([self._controls[key] for key in tab]) for tab in keys.values()]
        tabs = widgets.Tab(pages, titles=[*keys])
        files = widgets.HBox([self._file, self._button("Save", self._save), self._button("Load", self._load)])
        building = widgets.HBox([self._out, self._button("Build", self._build)])
        top = widgets.HBox([widgets.VBox([self._controls["preset"], tabs]), self._map], layout={"flex_flow": "wrap"})
        super().__init__([top, files, building, self._status, self._view])
        self._apply(settings)
        for key, control in self._controls.items():
            control.observe(partial(self._on_change, key), "value")

    def __repr__(self) -> str:
        return f"<TerrainPanel preset={self.settings.preset!r}, seed={self.settings.seed}>"

    def _button(self, label: str, action: Callable[[], str]) -> widgets.Button:
        button = widgets.Button(description=label)
        button.on_click(lambda _: self._run(action))
        return button

    def _run(self, action: Callable[[], str]) -> None:
        """Run an action, and show the message that it returns, or its error, in the status line."""
        try:
            message, style = action(), ""
        except CitygenError as error:
            message, style = str(error), "color: #c33"
            self._set_controls()
        self._status.value = f'<span style="white-space: pre-wrap; {style}">{html.escape(message)}</span>'

    def _on_change(self, key: str, change: dict[str, Any]) -> None:
        if not self._is_syncing:
            self._run(lambda: self._apply(self._settings_with(key, change["new"])))

    def _settings_with(self, key: str, value: Any) -> Terrain:
        if key == "preset":
            return load_terrain(value, self.settings.seed)
        if key == "water":
            return self.settings._with(sea_level=self._controls["sea_level"].value if value else None)
        return self.settings._with(**{key: float(f"{value:.6g}") if isinstance(value, float) else value})

    def _apply(self, settings: Terrain) -> str:
        """Adopt these settings: redraw the map and move the controls. Returns a note for the status line."""
        settings = settings if settings._is_generated else settings._with(seed=0)
        picture, file = shaded_map(open_surface(settings, None, (0, 0), "terrain"), MAP_PIXELS), io.BytesIO()
        PIL.Image.fromarray(picture).save(file, "jpeg", quality=90)
        self.settings, self._map.value = settings, file.getvalue()
        self._set_controls()
        return "Ground over a cave is drawn dark." if settings.mode == "volume" else ""

    def _set_controls(self) -> None:
        """Move the controls to `settings`, and widen any slider whose range is too small."""
        values = self.settings.model_dump() | {"water": self.settings.sea_level is not None}
        self._is_syncing = True
        for key, control in self._controls.items():
            if hasattr(control, "max"):
                control.disabled = values[key] is None or (key in TABS["Volume"] and values["mode"] != "volume")
                if values[key] is None:
                    continue
                place = math.log10(values[key]) if isinstance(control, widgets.FloatLogSlider) else values[key]
                control.min, control.max = min(control.min, place), max(control.max, place)
            control.value = values[key]
        self._is_syncing = False

    def _save(self) -> str:
        save_terrain(self.settings, self._file.value)
        return f"Saved {self._file.value}."

    def _load(self) -> str:
        self._apply(load_terrain(Path(self._file.value)))
        return f"Loaded {self._file.value}."

    def _build(self) -> str:
        self._status.value = "Building..."
        city = self._builder(self.settings, out=self._out.value)
        for viewer in self._view.children:
            viewer.close()
        self.city, self._view.children = city, [city.show()]
        return f"Built {self._out.value}."


def _slider(key: str, low: float, high: float, step: float | None) -> widgets.ValueWidget:
    shared = {"description": key.replace("_", " "), "tooltip": HINTS[key], "continuous_update": False, **CONTROL_STYLE}
    if step is None:
        return widgets.FloatLogSlider(min=math.log10(low), max=math.log10(high), step=0.02, **shared)
    if key in INTEGER_KEYS:
        return widgets.IntSlider(min=low, max=high, **shared)
    return widgets.FloatSlider(min=low, max=high, step=step, readout_format=".2f" if step < 1 else ".0f", **shared)
