"""Courses of bricks, blocks, boards or tiles."""

import numpy as np

from .canvas import Canvas
from .rect import Rect, fit
from .spec import FloatArray


class Bond:
    """A whole number of units of about `length` by `course`, laid to fill a box so that it tiles.

    Every other course is shifted by `stagger` of a unit. None shifts each course at random.
    """

    def __init__(self, canvas: Canvas, box: Rect, length: float, course: float, stagger: float | None = 0.5) -> None:
        self.canvas = canvas
        self.mask = canvas.mask(box)
        alternates = bool(stagger) and box == canvas.box  # only a box that repeats upwards needs pairs
        self._courses = fit(box.height, course, 2 if alternates else 1)
        self._units = fit(box.width, length)
        self.course = max(box.height, 1e-3) / self._courses
        self.length = max(box.width, 1e-3) / self._units
        shifts = canvas.rng.random(self._courses) if stagger is None else np.arange(self._courses) % 2 * stagger
        self.up = self.mask.y - box.bottom  # (rows, 1)
        # Work along a course is done once for the course, and then copied to its rows of pixels.
        self._along = self.mask.x - box.left + shifts.astype(np.float32)[:, None] * self.length
        self._course_of_row = np.clip(self.up[:, 0] // self.course, 0, self._courses - 1).astype(np.intp)

    def variation(self) -> FloatArray:
        """A new random value for each unit, with mean 0 and deviation about 1. (rows, columns)"""
        values = self.canvas.rng.standard_normal((self._courses, self._units), np.float32).clip(-2.2, 2.2)
        values -= values.mean()
        values *= min(1.0, self.course / self.canvas.pixel)
        unit = np.floor(self._along / self.length).astype(np.intp) % self._units
        return np.take_along_axis(values, unit, axis=1)[self._course_of_row]

    def beds(self, thickness: float, blur: float = 0.0, offset: float = 0.0) -> FloatArray:
        """The cover of the joints between courses, or of lines `offset` above them. (rows, 1)"""
        return self.canvas.lines(self.up - offset, self.course, thickness, blur)

    def ends(self, thickness: float, blur: float = 0.0) -> FloatArray:
        """The cover of the joints within courses. (rows, columns)"""
        return self.canvas.lines(self._along, self.length, thickness, blur)[self._course_of_row]

    def joints(self, thickness: float, blur: float = 0.0) -> FloatArray:
        return np.maximum(self.beds(thickness, blur), self.ends(thickness, blur))

    def lap(self) -> FloatArray:
        """0 at the bottom of each course and 1 at its top, or 0.5 where too fine to draw. (rows, 1)"""
        return sawtooth(self.canvas, self.up, self.course)


def sawtooth(canvas: Canvas, position: FloatArray, pitch: float) -> FloatArray:
    """Rises from 0 to 1 over every `pitch`, averaged over each pixel."""

    def area_before(end: FloatArray) -> FloatArray:
        fraction = end / pitch % 1
        return fraction * (fraction - 1) / 2

    half = canvas.pixel / 2
    return 0.5 + (area_before(position + half) - area_before(position - half)) * (pitch / canvas.pixel)
