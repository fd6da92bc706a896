"""The bitstreams and filters of EXT_meshopt_compression, written from its specification.

Every choice that the usual encoder makes one element at a time is made here for all elements at once.
"""

import numpy as np

from citygen.arrays import Bools, Bytes, Ints, starts_of

ATTRIBUTES_HEADER, TRIANGLES_HEADER = b"\xa0", b"\xe1"
GROUP, BLOCK, TAIL = 16, 256, 32  # BLOCK holds for elements of up to 32 bytes
SENTINELS = np.array([3, 15, 0], np.uint8)  # with 2, 4 and 8 bits for each delta: those from here up follow in full
SHORT_BYTES = np.array([[1] * 4 + [0] * 8, [0] * 4 + [1] * 8, [0] * 12], bool)  # which of the packed bytes each keeps
BLOCKS_AT_ONCE = 256  # bounds the memory
KEPT_BITS = 22  # of a mantissa's 24, one is the sign and one is room for rounding up
REACH = 5  # triangles. Each adds at most three edges to the decoder's list, of which 15 can be named.
NAMED = 0xF  # in a triangle's code: this index follows in full
ALL_NEW, FIRST_NEW, FIRST_NAMED = 0xF0, 0xFE, 0xFF  # the codes of triangles that share no edge


def encode_attributes(rows: Bytes) -> bytes:
    """Mode ATTRIBUTES, for (count, stride) elements of 4 to 32 bytes."""
    deltas = np.diff(rows, axis=0, prepend=rows[:1]).view(np.int8)
    zigzag = ((deltas << 1) ^ (deltas >> 7)).view(np.uint8)
    whole, stride = len(rows) // BLOCK * BLOCK, rows.shape[1]
    blocks = zigzag[:whole].reshape(-1, BLOCK, stride)
    batches = [blocks[first : first + BLOCKS_AT_ONCE] for first in range(0, len(blocks), BLOCKS_AT_ONCE)]
    if whole < len(rows):
        batches.append(np.pad(zigzag[whole:], [(0, -len(rows) % GROUP), (0, 0)])[None])
    return b"".join([ATTRIBUTES_HEADER, *map(_encode_blocks, batches), rows[0].tobytes().rjust(TAIL, b"\0")])


def _encode_blocks(blocks: Bytes) -> bytes:
    """(blocks, elements, stride) A group that is not all zeros is laid out in three ways, and the shortest is kept."""
    groups, in_row = np.ascontiguousarray(blocks.transpose(0, 2, 1)).reshape(-1, GROUP), blocks.shape[1] // GROUP
    is_live = _count(groups > 0) > 0
    live = groups[is_live]
    uncompressed = np.full(len(live), GROUP, np.uint8)
    ways = np.stack([4 + _count(live >= SENTINELS[0]), 8 + _count(live >= SENTINELS[1]), uncompressed], axis=1)
    way = ways.argmin(axis=1)
    data = np.hstack([_packed(np.minimum(live, 3), 2), _packed(np.minimum(live, 15), 4), live])
    kept = np.hstack([SHORT_BYTES[way], live >= SENTINELS[way, None]])

    modes, sizes = np.zeros((2, len(groups)), np.uint8)
    modes[is_live], sizes[is_live] = way + 1, ways[np.arange(len(way)), way]
    fours = np.pad(modes.reshape(-1, in_row), [(0, 0), (0, -in_row % 4)]).reshape(len(groups) // in_row, -1, 4)
    headers = _packed(fours[..., ::-1], 2)  # these start from the low bits
    places = starts_of(sizes)[:-1:in_row].repeat(headers.shape[1])
    return np.insert(data.ravel().compress(kept.ravel()), places, headers.ravel()).tobytes()


def _count(flags: Bools) -> Bytes:
    """(groups, 16) -> (groups,) Several times as fast as a sum along so short an axis."""
    halves = np.bitwise_count(flags.view(np.uint64))
    return halves[:, 0] + halves[:, 1]


def _packed(values: Bytes, bits: int) -> Bytes:
    """Along the last axis, from the high bits of each byte."""
    each = 8 // bits
    return np.bitwise_or.reduce([values[..., place::each] << (8 - bits * (place + 1)) for place in range(each)])


def encode_triangles(triangles: np.ndarray) -> tuple[bytes, Ints]:
    """Mode TRIANGLES, and the vertices in the order that it numbers them: by first use.

    Triangles keep their order and their side, but may start from another corner.
    """
    corners = triangles.astype(np.int64)
    turn, edge = _shared_edges(corners)
    is_joined = edge >= 0
    corners = np.take_along_axis(corners, (turn[:, None] + np.arange(3)) % 3, axis=1)
    is_new = _first_uses(corners)
    order = corners[is_new]
    numbers = np.zeros(order.max() + 1, np.int64)
    numbers[order] = np.arange(len(order))

    is_named = ~is_new
    is_named[is_joined, :2] = False
    steps = np.diff(numbers[corners[is_named]], prepend=0)
    digits, is_digit = _varints((steps << 1) ^ (steps >> 63))
    alone = np.where(is_named[:, 0], FIRST_NAMED, np.where(is_named.any(axis=1), FIRST_NEW, ALL_NEW))
    codes = np.where(is_joined, edge << 4 | NAMED * is_named[:, 2], alone).astype(np.uint8)
    has_more = codes >= FIRST_NEW
    more = (NAMED << 4) * is_named[has_more, 1] | NAMED * is_named[has_more, 2]
    first_digit = starts_of(is_digit.sum(axis=1))[starts_of(is_named.sum(axis=1))[:-1]]
    data = np.insert(digits[is_digit], first_digit[has_more], more)
    return TRIANGLES_HEADER + codes.tobytes() + data.tobytes() + bytes(16), order


def _shared_edges(corners: Ints) -> tuple[Ints, Ints]:
    """For each triangle, the corner to start from, and how far down the decoder's list its first edge is, or -1."""
    count, following = len(corners), np.roll(corners, -1, axis=1)
    edges, reversed_edges = corners << 32 | following, following << 32 | corners
    turn, giver, given = np.zeros((3, count), np.int64)
    is_joined = np.zeros(count, bool)
    for back in range(1, REACH + 1):
        rows = back + np.flatnonzero(~is_joined[back:])
        alike = (edges[rows, :, None] == reversed_edges[rows - back, None]).reshape(-1, 9)
        found = alike.any(axis=1)
        rows = rows[found]
        turn[rows], given[rows] = np.divmod(alike[found].argmax(axis=1), 3)
        giver[rows], is_joined[rows] = rows - back, True
    is_joined &= ~(is_joined[giver] & (turn[giver] == given))  # the edge that a triangle came by is not listed again
    # A triangle on its own starts at a new vertex if it has one: the code for "old, new, new" means a restart.
    turn = np.where(is_joined, turn, _first_uses(corners).argmax(axis=1))
    listed = starts_of(3 - is_joined)
    place = listed[giver] + (given - turn[giver]) % 3 - is_joined[giver]
    return turn, np.where(is_joined, listed[:-1] - 1 - place, -1)


def _first_uses(corners: Ints) -> Bools:
    flat = corners.ravel()
    first = np.full(flat.max() + 1, len(flat))
    np.minimum.at(first, flat, np.arange(len(flat)))
    return (first[flat] == np.arange(len(flat))).reshape(corners.shape)


def _varints(values: Ints) -> tuple[Bytes, Bools]:
    """(values, 5) The digits of LEB128, and which of them are written."""
    rests = values[:, None] >> (7 * np.arange(5))
    return (rests & 0x7F | 0x80 * (rests > 0x7F)).astype(np.uint8), (rests > 0) | (np.arange(5) == 0)


def exponential(values: np.ndarray, exponent: int) -> tuple[np.ndarray, np.ndarray]:
    """The filter EXPONENTIAL's input for the nearest multiples of 2 ** exponent, and what it gives back.

    A value too great for that keeps KEPT_BITS.
    """
    exponents = np.maximum(np.frexp(values)[1] - KEPT_BITS, exponent).astype(np.int32)
    mantissas = np.rint(np.ldexp(values, -exponents))
    return exponents << 24 | mantissas.astype(np.int32) & 0xFFFFFF, np.ldexp(mantissas, exponents).astype(np.float32)


def octahedral(vectors: np.ndarray) -> np.ndarray:
    """(n, 4) The filter OCTAHEDRAL's input in bytes, for unit vectors. A fourth column is a tangent's sign."""
    x, y, z = vectors[:, :3].T / np.abs(vectors[:, :3]).sum(axis=1)
    folded = [np.where(z < 0, np.copysign(1 - np.abs(other), own), own) for own, other in ((x, y), (y, x))]
    sign = vectors[:, 3] if vectors.shape[1] == 4 else 0 * x
    return np.rint(np.stack([*folded, np.ones_like(x), sign], axis=1) * 127).astype(np.int8)
