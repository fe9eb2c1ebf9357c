/* Cryptographic digests and checksums of bytes. */
#include "functions/hash/md5.h"
#include "functions/string/hex.h"
#include "functions/string/text.h"

#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <zlib.h>

/* Algorithms are identified by their digest's size in bits, as in sha2's argument. */
enum { MD5_BITS = 128, SHA1_BITS = 160 };

static const struct nettle_hash *find_sha2_algorithm(int64_t bits) {
    switch (bits) {
    case 224:
        return &nettle_sha224;
    case 0:
    case 256:
        return &nettle_sha256;
    case 384:
        return &nettle_sha384;
    case 512:
        return &nettle_sha512;
    default:
        return nullptr;
    }
}

static Value compute_hex_digest(Context *cx, const struct nettle_hash *algorithm, Bytes input) {
    struct sha512_ctx state; /* the largest */
    uint8_t digest[SHA512_DIGEST_SIZE];
    algorithm->init(&state);
    if (input.size)
        algorithm->update(&state, (size_t)input.size, input.data);
    algorithm->digest(&state, algorithm->digest_size, digest);
    return value_bytes(hex_encode(cx, (Bytes){digest, algorithm->digest_size}, HEX_LOWER));
}

static Value digest(Call *call, const Value *args) {
    bool is_md5 = call->expr->function->variant == MD5_BITS;
    return compute_hex_digest(call->cx, is_md5 ? &nettle_md5 : &nettle_sha1, args[0].bytes);
}

static Lanes emit_digest(Ir *ir, const Expr *call, const Lanes *args) {
    int digits = call->function->variant / 4;
    return text_assume_size(ir, emit_ascii_kernel(ir, call, args), digits, digits);
}

static Lanes emit_md5(Ir *ir, const Expr *call, const Lanes *args) {
    if (ir->is_unoptimized || !args[0].is_padded || args[0].constant ||
        args[0].size.min > MAX_MD5_IN_LANES)
        return emit_digest(ir, call, args);
    Lanes fast = emit_md5_lanes(ir, args[0]);
    Lanes result = ir_patch_with_kernel(ir, call, fast, INT_IS(SGT, args[0].size, MAX_MD5_IN_LANES),
                                        digest, args);
    fast.address = result.address;
    return fast;
}

static Value sha2(Call *call, const Value *args) {
    const struct nettle_hash *algorithm = find_sha2_algorithm(args[1].integer);
    return algorithm ? compute_hex_digest(call->cx, algorithm, args[0].bytes) : value_null();
}

static Lanes emit_sha2(Ir *ir, const Expr *call, const Lanes *args) {
    Int bits = args[1].integer;
    const struct nettle_hash *known =
        int_is_constant(bits) ? find_sha2_algorithm(bits.min) : nullptr;
    Lanes result = emit_ascii_kernel(ir, call, args);
    if (!known)
        return result;
    result.nulls = mask_constant(ir, false);
    return text_assume_size(ir, result, 2 * (int64_t)known->digest_size,
                            2 * (int64_t)known->digest_size);
}

static Value checksum(Call *, const Value *args) {
    return value_integer((int64_t)crc32_z(0, args[0].bytes.data, (size_t)args[0].bytes.size));
}

static Lanes emit_checksum(Ir *ir, const Expr *call, const Lanes *args) {
    return emit_bounded_kernel(ir, call, args, UINT32_MAX);
}

const Function digest_functions[] = {
    {.name = "md5",
     .signature = "binary -> string",
     .emit = emit_md5,
     .kernel = digest,
     .variant = MD5_BITS,
     .never_null = true,
     .summary = "The MD5 digest, as 32 hexadecimal digits.",
     .example = "md5('pear')"},
    {.name = "sha1",
     .signature = "binary -> string",
     .emit = emit_digest,
     .kernel = digest,
     .variant = SHA1_BITS,
     .never_null = true,
     .summary = "The SHA-1 digest, as 40 hexadecimal digits.",
     .example = "sha1('pear')"},
    {.name = "sha", .alias_of = "sha1"},
    {.name = "sha2",
     .signature = "binary, int -> string",
     .emit = emit_sha2,
     .kernel = sha2,
     .summary = "The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits in hexadecimal; NULL for "
                "other sizes.",
     .example = "sha2('pear', 224)"},
    {.name = "crc32",
     .signature = "binary -> bigint",
     .emit = emit_checksum,
     .kernel = checksum,
     .never_null = true,
     .summary = "The CRC-32 checksum that gzip uses.",
     .example = "crc32('pear')"},
    {},
};
