//! Which segments are merged. tantivy holds all stored text of a segment in memory to copy it, so large ones stay as they are.

use std::path::PathBuf;

use tantivy::SegmentMeta;
use tantivy::index::SegmentComponent;
use tantivy::merge_policy::{LogMergePolicy, MergeCandidate, MergePolicy};

pub(super) const LARGEST_STORE: u64 = 64 << 20;

#[derive(Debug)]
pub(super) struct SmallSegments {
    pub(super) folder: PathBuf,
    pub(super) largest_store: u64,
}

impl MergePolicy for SmallSegments {
    fn compute_merge_candidates(&self, segments: &[SegmentMeta]) -> Vec<MergeCandidate> {
        // A segment with deleted documents is copied one by one, so only what is left of it counts.
        let is_small = |segment: &&SegmentMeta| {
            self.folder.join(segment.relative_path(SegmentComponent::Store)).metadata().is_ok_and(|store| {
                store.len() * u64::from(segment.num_docs())
                    <= self.largest_store * u64::from(segment.max_doc())
            })
        };
        LogMergePolicy::default()
            .compute_merge_candidates(&Vec::from_iter(segments.iter().filter(is_small).cloned()))
    }
}

#[cfg(test)]
mod tests {
    use tantivy::schema::{STORED, Schema};
    use tantivy::{Index, IndexWriter, doc};

    use super::*;

    #[test]
    fn a_large_segment_stays_and_the_small_ones_are_merged() {
        let (folder, mut schema) = (tempfile::tempdir().unwrap(), Schema::builder());
        let text = schema.add_text_field("text", STORED);
        let index = Index::create_in_dir(&folder, schema.build()).unwrap();
        let mut writer: IndexWriter = index.writer_with_num_threads(1, 15 << 20).unwrap();
        writer
            .set_merge_policy(Box::new(SmallSegments { folder: folder.path().into(), largest_store: 5000 }));
        let mut rng = fastrand::Rng::with_seed(1);
        for length in [20_000, 1, 1, 1, 1, 1, 1, 1, 1] {
            writer
                .add_document(doc!(text => String::from_iter((0..length).map(|_| rng.alphanumeric()))))
                .unwrap();
            writer.commit().unwrap();
        }
        writer.wait_merging_threads().unwrap();
        let mut sizes =
            Vec::from_iter(index.searchable_segment_metas().unwrap().iter().map(SegmentMeta::num_docs));
        sizes.sort_unstable();
        assert_eq!(sizes, [1, 8]);
    }
}
