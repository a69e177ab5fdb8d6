#pragma once

// The instruction set of this unit, from the compiler's flags. Everything built on this header
// stays in an unnamed namespace, so that no code for one instruction set can serve another.

// GCC 12 warns of the vectors that its own intrinsics leave undefined on purpose.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <type_traits>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "simd/kernels.hpp"

namespace dbscan::detail {
namespace {

#if defined(__AVX512BW__)
#define DBSCAN_KERNELS avx512_kernels
using Arch = xsimd::avx512bw;
constexpr const char* arch_name = "avx512";
constexpr std::size_t registers = 32;
#elif defined(__AVX2__)
#define DBSCAN_KERNELS avx2_kernels
using Arch = std::conditional_t<XSIMD_WITH_FMA3_AVX2, xsimd::fma3<xsimd::avx2>, xsimd::avx2>;
constexpr const char* arch_name = "avx2";
constexpr std::size_t registers = 16;
#elif XSIMD_WITH_SSE2
#define DBSCAN_KERNELS baseline_kernels
using Arch = xsimd::sse2;
constexpr const char* arch_name = "sse2";
constexpr std::size_t registers = 16;
#else
#define DBSCAN_KERNELS baseline_kernels
using Arch = xsimd::neon64;
constexpr const char* arch_name = "neon";
constexpr std::size_t registers = 32;
#endif

// Marks a kernel: its lambdas must be inlined for its sums to stay in registers.
#define DBSCAN_KERNEL __attribute__((flatten))

template <class T>
using Vec = xsimd::batch<T, Arch>;

template <std::size_t N>
using Constant = std::integral_constant<std::size_t, N>;

/// Calls `work(i)` for each i below N, with no loop, so that arrays of vectors stay in registers.
template <std::size_t N, class Work>
void unrolled(const Work& work) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (work(I), ...);
  }(std::make_index_sequence<N>());
}

/// One bit for each lane of `vectors` vectors, of which `test(i)` compares the i-th.
template <std::size_t Vectors, class Test>
Mask lanes_where(const Test& test) {
  Mask lanes = 0;
  unrolled<Vectors>(
      [&](std::size_t i) { lanes |= test(i).mask() << (i * decltype(test(i))::size); });
  return lanes;
}

/// Whether any lane of a block passes `test(r, vector)`. The vectors of each row are first merged
/// into one with `better`. Most blocks hold no neighbours, and this is cheaper than making masks.
template <class V, std::size_t Rows, std::size_t Run, class Better, class Test>
bool any_in_block(const V (&block)[Rows][Run], const Better& better, const Test& test) {
  typename V::batch_bool_type found(false);
  unrolled<Rows>([&](std::size_t r) {
    V best = block[r][0];
    unrolled<Run - 1>([&](std::size_t v) { best = better(best, block[r][v + 1]); });
    found = found | test(r, best);
  });
  return any(found);
}

/// Covers `slots` with *runs* of up to `Most` adjacent vectors of `Lanes` lanes, and calls
/// `work(first_slot, vectors)` for each run. The number of vectors is a compile-time constant, and
/// is rounded up so that `work` is compiled for no more than `Sizes` different numbers.
template <std::size_t Lanes, std::size_t Most, std::size_t Sizes, class Work>
void for_runs(Mask slots, const Work& work) {
  constexpr std::size_t step = (Most + Sizes - 1) / Sizes;
  const std::size_t end = leaf_capacity - static_cast<std::size_t>(std::countl_zero(slots));
  for (std::size_t first = lowest(slots); first < end; first += Most * Lanes) {
    const std::size_t steps =
        smaller((end - first + (step * Lanes) - 1) / (step * Lanes), Most / step);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (void)((steps == I + 1 && (work(first, Constant<(I + 1) * step>()), true)) || ...);
    }(std::make_index_sequence<Most / step>());
  }
}

/// Calls `work(slots, size)` on the slots of `rows`. It takes `Most` at a time while more than half
/// that many are left, and then one at a time. The size is a compile-time constant, so a short
/// group is filled up with copies of its last slot.
template <std::size_t Most, class Work>
void for_row_groups(Mask rows, const Work& work) {
  unsigned slots[Most];
  if constexpr (Most > 1) {
    while (2 * count(rows) > Most) {
      unsigned last = 0;
      unrolled<Most>([&](std::size_t i) { slots[i] = last = rows != 0 ? pop_lowest(rows) : last; });
      work(slots, Constant<Most>());
    }
  }
  while (rows != 0) {
    slots[0] = pop_lowest(rows);
    work(slots, Constant<1>());
  }
}

/// Fills a tile from runs of columns, from left to right.
class TileWriter {
 public:
  TileWriter(Tile& tile, Mask columns) : tile_(tile), columns_(columns) {}

  /// Lane 0 of `near` and `sure` is the column `first`.
  void put(unsigned row, std::size_t first, Mask near, Mask sure) {
    near = (near << first) & columns_;
    sure = (sure << first) & columns_;
    if (first != lowest(columns_) && (hit_ & bit(row)) != 0) {
      near |= tile_.near[row];
      sure |= tile_.sure[row];
    }
    tile_.near[row] = near;
    tile_.sure[row] = sure;
    hit_ |= Mask{near != 0} << row;
  }

  void finish() { tile_.hit = hit_; }

 private:
  Tile& tile_;
  Mask columns_;
  Mask hit_ = 0;
};

}  // namespace
}  // namespace dbscan::detail
