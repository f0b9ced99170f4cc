//! The files that stand behind the name of an input.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::corpus::{Manifest, SourceFile};

/// Every file that `inputs` lead to: a corpus stands for all that it lists, and so does a part of
/// one. What is wrong with an input is reported when it is read.
pub fn files_of(inputs: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = inputs.to_vec();
    for input in inputs {
        files.extend(corpus_around(input).into_iter().flatten());
        let entries = WalkDir::new(input).min_depth(1).follow_links(true).into_iter().flatten();
        let paths = entries.map(walkdir::DirEntry::into_path);
        files.extend(paths.filter(|path| path.extension().is_some_and(|it| it == "mir")));
    }
    files
}

fn corpus_around(input: &Path) -> Option<Vec<PathBuf>> {
    let path = input.canonicalize().ok()?;
    let directory = path.ancestors().find(|it| it.join(Manifest::FILE_NAME).exists())?;
    let manifest = Manifest::read(directory).unwrap_or_default();
    let files = manifest.programs.iter().flat_map(|program| &program.files);
    let listed = files.flat_map(SourceFile::paths);
    Some(listed.chain([Path::new(Manifest::FILE_NAME)]).map(|it| directory.join(it)).collect())
}
