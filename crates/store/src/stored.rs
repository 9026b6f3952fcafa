//! The layouts of the values that this crate stores. See [`stored_as`].

use messor_model::stored_as;
use serde::{Deserialize, Serialize};

use crate::changes::Kind;
use crate::embedded::directory::Piece;

stored_as!(
    Kind => KindV1,
    Piece => PieceV1,
);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Kind")]
enum KindV1 {
    Append(u8),
    Put(u8),
    Mark(u32),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Piece")]
struct PieceV1 {
    part: u8,
    is_slot: bool,
    block: u64,
    offset: u32,
    length: u32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layouts_are_those_of_the_golden_file() {
        messor_testweb::assert_layouts!("stored-layouts.txt": Kind, Piece);
    }
}
