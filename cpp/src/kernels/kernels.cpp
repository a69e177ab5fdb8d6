// Compiled once for each instruction set. This is the one list of the kernels that exist.

#include "kernels/angles.hpp"
#include "kernels/norm_filter.hpp"
#include "kernels/products.hpp"
#include "kernels/ranking.hpp"

namespace dbscan::detail {
namespace {

template <Norm N, class Axes>
Filter* for_dims(const NormFilterSpec<double>& spec) {
  if (spec.limits.inner == spec.limits.outer) {
    if (spec.targets.dims == 2) return new NormFilter<double, N, 2, Axes>(spec);
    if (spec.targets.dims == 3) return new NormFilter<double, N, 3, Axes>(spec);
    if constexpr (!std::is_same_v<Axes, WrappedAxes>) {
      if (spec.targets.dims == 1) return new NormFilter<double, N, 1, Axes>(spec);
    }
  }
  return new NormFilter<double, N, any_dims, Axes>(spec);
}

Filter* double_filter(const NormFilterSpec<double>& spec) {
  return with_norm(spec.norm, [&](auto norm) {
    return spec.period == nullptr ? for_dims<norm(), StraightAxes<double>>(spec)
                                  : for_dims<norm(), WrappedAxes>(spec);
  });
}

Filter* float_filter(const NormFilterSpec<float>& spec) {
  return with_norm(spec.norm, [&](auto norm) -> Filter* {
    using Axes = StraightAxes<float>;
    if (spec.targets.dims == 2) return new NormFilter<float, norm(), 2, Axes>(spec);
    if (spec.targets.dims == 3) return new NormFilter<float, norm(), 3, Axes>(spec);
    return new NormFilter<float, norm(), any_dims, Axes>(spec);
  });
}

Filter* integer_filter(const NormFilterSpec<std::uint64_t>& spec) {
  return new NormFilter<std::uint64_t, Norm::linf, 1, StraightAxes<std::uint64_t>>(spec);
}

template <class Products>
Filter* sketch_filter(const SketchFilterSpec& spec) {
  return new SketchFilter<Products>(spec);
}

#ifdef __AVX512BW__
constexpr auto int8_filter = sketch_filter<Int8Products>;
#else
constexpr std::nullptr_t int8_filter = nullptr;
#endif

}  // namespace

const Kernels DBSCAN_KERNELS{
    arch_name,   double_filter, float_filter, integer_filter, sketch_filter<Int16Products>,
    int8_filter, dot,           multiply,     nth_lowest,     cos_and_sin};

}  // namespace dbscan::detail
