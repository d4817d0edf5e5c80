//! A backup is a ZIP of uncompressed files, each with its CRC-32. No file is ever held in memory.

use std::{
    fs::File,
    io::{self, BufWriter},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, bail, ensure};
use openverdict_database::create_private;
use rawzip::{
    CompressionMethod, FileReader, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveWriter,
};

pub(super) struct Archive(ZipArchive<FileReader>);

pub(super) fn pack(sources: &[(&str, PathBuf)], packed: &Path) -> Result<()> {
    let mut archive = ZipArchiveWriter::new(BufWriter::new(create_private(packed)?));
    for (name, path) in sources {
        let (mut entry, config) = archive.new_file(*name).unix_permissions(0o100_600).start()?;
        let mut writer = config.wrap(&mut entry);
        io::copy(&mut File::open(path)?, &mut writer)?;
        let (_, descriptor) = writer.finish()?;
        entry.finish(descriptor)?;
    }
    archive.finish()?.into_inner()?;
    Ok(())
}

impl Archive {
    pub(super) fn open(packed: File) -> Result<Self> {
        let archive = ZipArchive::from_file(packed, &mut vec![0; RECOMMENDED_BUFFER_SIZE]);
        archive.map(Self).map_err(|_| anyhow!("it is not a backup, or is cut short"))
    }

    /// Writes the entry `name` into `folder`.
    pub(super) fn extract(&self, name: &str, folder: &Path) -> Result<()> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let mut entries = self.0.entries(&mut buffer);
        while let Some(header) = entries.next_entry()? {
            if header.file_path().as_ref() != name.as_bytes() {
                continue;
            }
            ensure!(header.compression_method() == CompressionMethod::STORE, "it was repacked");
            let entry = self.0.get_entry(header.wayfinder())?;
            let mut file = create_private(&folder.join(name))?;
            let copied = io::copy(&mut entry.verifying_reader(entry.reader()), &mut file);
            return copied
                .map(drop)
                .map_err(|cause| anyhow!("its {name} is damaged, or does not fit: {cause}"));
        }
        bail!("it has no {name}")
    }
}
