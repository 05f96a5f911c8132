//! Changes one value in a JSON document or line. Changing bytes seldom leaves JSON that parses.

use fastrand::Rng;
use serde_json::{Value, json};

/// `input` with one value changed, if it is JSON or the line that is drawn from it is.
pub fn json(input: &[u8], dice: &mut Rng) -> Option<Vec<u8>> {
    let mut parts: Vec<_> = match serde_json::from_slice::<Value>(input) {
        Ok(_) => vec![input.to_vec()],
        Err(_) => input.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect(),
    };
    let part = dice.choice(&mut parts)?;
    let mut document = serde_json::from_slice(part).ok()?;
    change(&mut document, dice);
    *part = document.to_string().into_bytes();
    Some(parts.join(&b'\n'))
}

fn change(value: &mut Value, dice: &mut Rng) -> Option<()> {
    match (value, dice.u8(..16)) {
        (value, 0) => {
            *value = dice.choice([json!(null), json!(""), json!([]), json!({}), json!(0)])?
        }
        (Value::Array(items), 1) => items.push(dice.choice(&*items)?.clone()),
        (Value::Array(items), _) => change(dice.choice(items)?, dice)?,
        (Value::Object(fields), 1) => _ = fields.remove(&dice.choice(fields.keys())?.clone()),
        (Value::Object(fields), _) => change(dice.choice(fields.values_mut())?, dice)?,
        (Value::String(text), _) => {
            let (mut bytes, length) = (text.clone().into_bytes(), text.len());
            bytes.resize(length + 32, 0);
            let length = libfuzzer_sys::fuzzer_mutate(&mut bytes, length, length + 32);
            *text = String::from_utf8_lossy(&bytes[..length]).into_owned();
        }
        (Value::Bool(flag), _) => *flag = !*flag,
        (value, ..8) => *value = json!(dice.i8(-1..9)),
        (value, ..12) => *value = json!(u64::MAX >> dice.choice([0, 1, 16, 24, 32, 33])?),
        (value, _) => *value = json!(dice.choice([0.5, 1e-300, 1e15, f64::MAX, f64::MIN])?),
    }
    Some(())
}
