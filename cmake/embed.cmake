# SPDX-License-Identifier: GPL-3.0-or-later
# A script that writes OUTPUT: C++ that holds the text of the kernels' headers, for NVRTC.
# They are those in ROOTS and all that these include, under the folder SOURCE.

cmake_minimum_required(VERSION 3.18)

set(waiting ${ROOTS})
set(done)
set(entries)
while(waiting)
    list(POP_FRONT waiting name)
    if(name IN_LIST done)
        continue()
    endif()
    list(APPEND done ${name})
    if(name MATCHES "^gr-gpudsp/")
        file(READ ${SOURCE}/include/${name} text)
    else()
        file(READ ${SOURCE}/lib/${name} text)
    endif()
    string(APPEND entries "        { \"${name}\", R\"header(${text})header\" },\n")
    string(REGEX MATCHALL "#include [<\"][a-z-]+/[a-z_.]+" included "${text}")
    list(TRANSFORM included REPLACE "#include ." "")
    list(APPEND waiting ${included})
endwhile()

string(SHA256 digest "${entries}")
file(WRITE ${OUTPUT} "#include \"cuda/compiler.h\"
namespace gr::gpudsp::cuda {
const char* const kernel_headers_digest = \"${digest}\";
const std::vector<embedded_header>& kernel_headers()
{
    static const std::vector<embedded_header> all = {
${entries}    };
    return all;
}
}
")
