// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::gpudsp {

/// Sample types, named as in SigMF. One sample is one stream item.
enum class sample_type { cf32, cf64, rf32, rf64, ci16, ri16, ci8, ri8, cu8 };

} // namespace gr::gpudsp
