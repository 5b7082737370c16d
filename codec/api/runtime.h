// The runtime types that the API's signatures use: devices, errors, logging, statistics and integer helpers.
#pragma once

#include "codec/runtime/codestream_pool.h"
#include "codec/runtime/cpu/cpu_device.h"
#include "codec/runtime/device.h"
#include "codec/runtime/error.h"
#include "codec/runtime/int_math.h"
#include "codec/runtime/launch_policy.h"
#include "codec/runtime/limited_device.h"
#include "codec/runtime/logger.h"
#include "codec/runtime/stats.h"
