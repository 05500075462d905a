"""How the hot loops are compiled, and the few primitives that they share."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, register_jitable

from rulegen.model import bounds

# Kernels get their memory from the caller and never allocate. Without Numba's reference counting (_nrt) they
# compile in half the time, and passing an array costs nothing. That flag is private, as is the cache's class, so
# pyproject.toml allows only the versions of Numba that have been run.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
WORDS_A_LINE = 8


@cache
def _digest_of_sources() -> int:
    """Digest all that a kernel's machine code may depend on. Numba itself looks only at the kernel's own file."""
    paths = [Path(bounds.__file__), *sorted(Path(__file__).parent.rglob("*.py"))]
    return zlib.crc32(b"".join(map(Path.read_bytes, paths)), bool(numba.config.BOUNDSCHECK))


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A cache that is damaged, or cannot be saved, costs only the time to compile again."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # A file that was cut short can make the unpickler raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile a loop that Python calls. It is cached beside its source or, failing that, in the user's cache."""
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # Compiled arithmetic wraps and divides in silence.
    function.__qualname__ += f"_{_digest_of_sources():08x}"  # Numba names the cache after the function.
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # Nowhere is writable: compile on every run.
        compiled._cache = _ForgivingCache(function)
    return compiled


def subroutine[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile a part that only kernels call. It is cached inside them."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile a part so small that a call would cost more than its work."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def record(**types: Any) -> np.dtype:
    """Return the type of a record whose fields are attributes, in plain Python as in a kernel."""
    return np.dtype((np.record, np.dtype(list(types.items()), align=True)))


def bitsets(count: int, words: int) -> np.ndarray:
    """Return room for sets of rows. Loops over them run twice as fast if each starts on a line of the cache."""
    memory = np.empty(count * words + WORDS_A_LINE, np.uint64)
    return memory[-memory.ctypes.data // 8 % WORDS_A_LINE :][: count * words].reshape(count, words)


upper_error = register_jitable(error_model="numpy")(bounds.upper_error)
estimated_accuracy = subroutine(bounds.estimated_accuracy)

ONE = np.uint64(1)
# In a kernel, int() leaves a narrow or unsigned number as it is.
widened = cast(Callable[[Any], int], np.int64)
# Numba compiles a second copy of whatever is passed a plain 0, True or False, or a variable that starts so.
ZERO = widened(0)
YES, NO = cast(bool, np.True_), cast(bool, np.False_)


def _count_bits(_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


def _lowest_bit(_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.uint64), emit


def _bits_between(_context: Any, codes: Any, low: Any, high: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(context.get_data_type(codes.dtype), 64)
        first = context.make_array(codes)(context, builder, arguments[0]).data
        batch = builder.load(builder.bitcast(first, lanes.as_pointer()), align=1)
        ends = (builder.insert_element(lanes(None), end, ir.IntType(32)(0)) for end in arguments[1:])
        lows, highs = (builder.shuffle_vector(end, end, ir.VectorType(ir.IntType(32), 64)(None)) for end in ends)
        inside = builder.icmp_unsigned("<=", builder.sub(batch, lows), builder.sub(highs, lows))
        return builder.bitcast(inside, ir.IntType(64))

    return numba.uint64(codes, codes.dtype, codes.dtype), emit


def _instruction[R](emit: Callable[..., Any], in_python: Callable[..., R]) -> Callable[..., R]:
    """Return instructions that Numba would not choose itself or, under NUMBA_DISABLE_JIT, the same in Python."""
    return in_python if numba.config.DISABLE_JIT else intrinsic(emit)


count_bits = _instruction(_count_bits, lambda word: int(word).bit_count())
lowest_bit = _instruction(_lowest_bit, lambda word: (int(word) & -int(word)).bit_length() - 1)
# Of 64 codes that lie side by side, those from `low` to `high`, as the bits of a word.
bits_between = _instruction(
    _bits_between,
    lambda codes, low, high: np.packbits((low <= codes) & (codes <= high), bitorder="little").view("<u8")[0],
)


@inlined
def bit(position: int) -> np.uint64:
    return ONE << np.uint64(position & 63)


@inlined
def random_below(state: np.ndarray, limit: int) -> int:
    """Draw from a 64-bit linear congruential generator that the caller owns, so threads cannot change a result."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return widened(((state[0] >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


def random_state(random: np.random.Generator | None) -> np.ndarray:
    return np.zeros(1, np.uint64) if random is None else random.integers(1 << 63, size=1, dtype=np.uint64)


@inlined
def stirred(digest: np.uint64, word: np.uint64) -> np.uint64:
    """Return a digest with one more word in it."""
    digest = (digest + ONE) * np.uint64(0x9E3779B97F4A7C15)
    return ((digest ^ (digest >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)) ^ word
