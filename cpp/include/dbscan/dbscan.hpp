#pragma once

#include <dbscan/choose_eps.hpp>
#include <dbscan/cluster.hpp>
#include <dbscan/precomputed.hpp>
#include <dbscan/predictor.hpp>
