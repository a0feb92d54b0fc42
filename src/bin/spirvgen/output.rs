//! Writes a file whole or not at all, and messages to standard error.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Unlike `eprintln!`, this does not panic when nobody reads standard error.
pub fn report(message: &str) {
    if !message.is_empty() {
        let _ = writeln!(io::stderr(), "{}", message.trim_end());
    }
}

pub fn write(path: &Path, data: &[u8]) -> io::Result<()> {
    if is_stream(path) {
        return match io::stdout().write_all(data).and_then(|()| io::stdout().flush()) {
            // The reader has seen enough, as `head` does.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result,
        };
    }
    // Opening changes nothing, and it fails for a folder, a read-only file and a cycle of links.
    let existing = match File::options().append(true).open(path) {
        Ok(file) => Some((file.metadata()?, file)),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    match (follow_links(path)?, existing) {
        (Some(target), None) => replace(&target, data, None),
        (Some(target), Some((metadata, _))) if metadata.is_file() => {
            replace(&target, data, Some(metadata.permissions()))
        }
        (_, Some((_, mut stream))) => stream.write_all(data),
        (None, None) => Err(ErrorKind::NotFound.into()),
    }
}

/// Where `path` leads, whether or not a file is there. `None` if it names an open descriptor, as `/dev/stdout` does.
fn follow_links(path: &Path) -> io::Result<Option<PathBuf>> {
    let folder = folder_of(path).canonicalize()?;
    if folder.starts_with("/proc") || folder.starts_with("/dev/fd") {
        return Ok(None);
    }
    match fs::read_link(path) {
        Ok(target) => follow_links(&folder.join(target)),
        Err(_) => Ok(Some(path.to_owned())),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn replace(path: &Path, data: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    // `tempfile`'s own files are private to their owner; this one follows the umask.
    let mut file = tempfile::Builder::new().prefix(".spirvgen").make_in(folder_of(path), |at| File::create_new(at))?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.as_file_mut().write_all(data)?;
    file.persist(path)?;
    Ok(())
}
