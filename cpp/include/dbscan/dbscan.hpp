#pragma once

#include <dbscan/choose_eps.hpp>
#include <dbscan/cluster.hpp>
#include <dbscan/features.hpp>
#include <dbscan/hierarchy.hpp>
#include <dbscan/nearest.hpp>
#include <dbscan/precomputed.hpp>
#include <dbscan/predictor.hpp>
#include <dbscan/select.hpp>
#include <dbscan/summary.hpp>
