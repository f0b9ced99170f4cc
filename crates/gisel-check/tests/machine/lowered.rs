//! A function for each opcode that lowering makes, on each of its types.

const VECTORS: [(u32, u32); 7] = [(8, 8), (16, 8), (4, 16), (8, 16), (2, 32), (4, 32), (2, 64)];

/// The bodies. Each computes `%r` from the vectors `%x` and `%y`.
pub fn bodies() -> Vec<String> {
    VECTORS.iter().flat_map(|&(lanes, bits)| of_type(lanes, bits)).collect()
}

fn of_type(lanes: u32, bits: u32) -> Vec<String> {
    let ty = format!("<{lanes} x s{bits}>");
    let result = |operation: String| format!("%r:_({ty}) = G_{operation}");
    let constant = |bits, value| format!("%c:_(s{bits}) = G_CONSTANT i{bits} {value}\n    ");

    let mut binary = vec!["ZIP1", "ZIP2", "UZP1", "UZP2", "TRN1", "TRN2"];
    binary.extend(["FCMEQ", "FCMGE", "FCMGT"].iter().filter(|_| bits >= 16));
    let pairs = binary.iter().flat_map(|op| ["%y", "%x"].map(|y| result(format!("{op} %x, {y}"))));
    let mut all = Vec::from_iter(pairs);
    let blocks = [16, 32, 64].into_iter().filter(|block| *block > bits);
    all.extend(blocks.map(|block| result(format!("REV{block} %x"))));
    for amount in [1, bits / 2, bits] {
        all.extend(["VASHR", "VLSHR"].map(|op| result(format!("{op} %x, {amount}"))));
    }
    let scalar = if bits == 64 { "%s:_(s64) = COPY $x0" } else { "%s:_(s32) = COPY $w0" };
    all.push(format!("{scalar}\n    {}", result("DUP %s".into())));
    for lane in [1, lanes - 1] {
        all.push(constant(32, lane * bits / 8) + &result("EXT %x, %y, %c".into()));
        let whole = format!("%w:_(<{} x s{bits}>) = COPY $q2\n    ", 128 / bits);
        all.push(whole + &constant(64, lane) + &result(format!("DUPLANE{bits} %w, %c")));
    }

    let register = if lanes * bits == 64 { "$d" } else { "$q" };
    let body = |lines| {
        format!(
            "  bb.0:\n    %x:_({ty}) = COPY {register}0\n    %y:_({ty}) = COPY {register}1\n    \
             {lines}\n    {register}0 = COPY %r\n    RET_ReallyLR implicit {register}0\n"
        )
    };
    all.iter().map(body).collect()
}
