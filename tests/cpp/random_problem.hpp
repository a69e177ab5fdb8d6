#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "problem.hpp"

/// Makes a valid problem of at most `most_rows` rows from any bytes. The first few choose the
/// shape of the data and the options, one each, so that a fuzzer can vary them one at a time. Any
/// that remain overwrite single coordinates, bit for bit.
Problem problem_from_bytes(std::span<const std::uint8_t> bytes, std::size_t most_rows);

Problem problem_from_seed(unsigned seed, std::size_t most_rows);

/// Turns a problem into one of sparse rows or of flags, in which near rows share most features.
/// `choice` may be any number, and picks the metric, the width and the density.
Problem as_features(const Problem& points, unsigned choice);

/// `rows` points in tight clumps, with eps and min_pts that give clusters, borders and noise.
Problem clumps(std::size_t rows, std::size_t dims);
