//! Walks a bbolt database, which is what etcd's snapshot is. None stands for any damage.

use std::collections::HashSet;
use std::fs::File;
use std::os::unix::fs::FileExt;

const MAGIC: u64 = 0xED0C_DAED;
/// Of a page's header, of each element in its list, and of a bucket's header.
const HEADER: usize = 16;
const BRANCH: u64 = 1;
const LEAF: u64 = 2;
/// Far more than any tree has that fits on a disk.
const DEEPEST: usize = 64;

type Visit<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Option<()>;

pub struct Bolt<'a> {
    file: &'a File,
    page_size: u64,
    pages: u64,
    root: u64,
}

fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Some(bytes.get(at..at + width)?.iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
}

fn offset(bytes: &[u8], at: usize) -> Option<usize> {
    number(bytes, at, 4)?.try_into().ok()
}

impl<'a> Bolt<'a> {
    /// By the later of its two first pages.
    pub fn open(file: &'a File) -> Option<Self> {
        let meta = |position| {
            let mut bytes = [0; 64];
            file.read_exact_at(&mut bytes, position + HEADER as u64).ok()?;
            (number(&bytes, 0, 4)? == MAGIC).then_some(())?;
            Some((number(&bytes, 48, 8)?, number(&bytes, 8, 4)?, number(&bytes, 16, 8)?))
        };
        let first = meta(0)?;
        let (_, page_size, root) = meta(first.1).map_or(first, |second| second.max(first));
        Some(Self {
            file,
            page_size,
            root,
            pages: file.metadata().ok()?.len().checked_div(page_size)?,
        })
    }

    /// Visits each key and value of a bucket at the top, in the keys' order.
    pub fn each_in(&self, bucket: &[u8], visit: Visit) -> Option<()> {
        let (mut found, seen) = (None, &mut HashSet::new());
        self.walk(&self.page(self.root)?, 0, seen, &mut |name, value| {
            found = found.take().or((name == bucket).then(|| value.to_vec()));
            Some(())
        })?;
        let header = found?;
        match number(&header, 0, 8)? {
            // A small one has its only page after its header.
            0 => self.walk(header.get(HEADER..)?, 0, seen, visit),
            root => self.walk(&self.page(root)?, 0, seen, visit),
        }
    }

    fn page(&self, id: u64) -> Option<Vec<u8>> {
        let (mut header, position) = ([0; HEADER], id.checked_mul(self.page_size)?);
        self.file.read_exact_at(&mut header, position).ok()?;
        let span = number(&header, 12, 4)? + 1;
        (number(&header, 0, 8)? == id && id + span <= self.pages).then_some(())?;
        let mut page = vec![0; (span * self.page_size).try_into().ok()?];
        self.file.read_exact_at(&mut page, position).ok().map(|()| page)
    }

    fn walk(&self, page: &[u8], depth: usize, seen: &mut HashSet<u64>, visit: Visit) -> Option<()> {
        for index in 0..usize::try_from(number(page, 10, 2)?).ok()? {
            let element = page.get(HEADER * (index + 1)..)?;
            match number(page, 8, 2)? {
                BRANCH => {
                    let child =
                        number(element, 8, 8).filter(|id| seen.insert(*id) && depth < DEEPEST)?;
                    self.walk(&self.page(child)?, depth + 1, seen, visit)?;
                }
                LEAF => {
                    let (key, rest) = element
                        .get(offset(element, 4)?..)?
                        .split_at_checked(offset(element, 8)?)?;
                    visit(key, rest.get(..offset(element, 12)?)?)?;
                }
                _ => return None,
            }
        }
        Some(())
    }
}
