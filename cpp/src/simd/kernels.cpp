// Compiled once for each instruction set. This is the one list of the kernels that exist.

#include "simd/angles.hpp"
#include "simd/bytes.hpp"
#include "simd/norm_filter.hpp"
#include "simd/powers.hpp"
#include "simd/products.hpp"
#include "simd/ranking.hpp"

namespace dbscan::detail {
namespace {

template <class T, Norm N, class Axes>
BoxFilter* for_dims(const NormFilterSpec<T>& spec) {
  if (std::is_same_v<T, float> || spec.limits.inner == spec.limits.outer) {
    if (spec.targets.dims == 2) return new NormFilter<T, N, 2, Axes>(spec);
    if (spec.targets.dims == 3) return new NormFilter<T, N, 3, Axes>(spec);
    if constexpr (std::is_same_v<Axes, OpenAxes<double>>) {
      if (spec.targets.dims == 1) return new NormFilter<T, N, 1, Axes>(spec);
    }
  }
  return new NormFilter<T, N, any_dims, Axes>(spec);
}

template <class T>
BoxFilter* real_filter(const NormFilterSpec<T>& spec) {
  return with_norm(spec.norm, [&](auto norm) {
    return spec.period == nullptr ? for_dims<T, norm(), OpenAxes<T>>(spec)
                                  : for_dims<T, norm(), PeriodicAxes<T>>(spec);
  });
}

BoxFilter* integer_filter(const NormFilterSpec<std::uint64_t>& spec) {
  return new NormFilter<std::uint64_t, Norm::linf, 1, OpenAxes<std::uint64_t>>(spec);
}

template <class Products>
TileFilter* sketch_filter(const SketchFilterSpec& spec) {
  return new SketchFilter<Products>(spec);
}

#ifdef __AVX512BW__
constexpr auto int8_filter = sketch_filter<Int8Products>;
#else
constexpr std::nullptr_t int8_filter = nullptr;
#endif

}  // namespace

const Kernels DBSCAN_KERNELS{arch_name,
                             real_filter<double>,
                             real_filter<float>,
                             integer_filter,
                             sketch_filter<Int16Products>,
                             int8_filter,
                             sift,
                             dot,
                             multiply,
                             nth_lowest,
                             cos_and_sin,
                             power_sum,
                             settle_powers};

}  // namespace dbscan::detail
