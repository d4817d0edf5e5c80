//! Prints, in hex, this enclave's attestation of the public key that it is given.

use std::error::Error;

use aws_nitro_enclaves_nsm_api::{
    api::{Request, Response},
    driver::{nsm_init, nsm_process_request},
};

fn main() -> Result<(), Box<dyn Error>> {
    let key = std::env::args().nth(1).ok_or("name the seat's public key")?;
    let public_key = Some(hex::decode(key.trim_start_matches("0x"))?.into());
    let device = nsm_init();
    if device < 0 {
        return Err("this is not a Nitro enclave".into());
    }
    match nsm_process_request(
        device,
        Request::Attestation { user_data: None, nonce: None, public_key },
    ) {
        Response::Attestation { document } => println!("{}", hex::encode(document)),
        other => return Err(format!("the enclave answered {other:?}").into()),
    }
    Ok(())
}
