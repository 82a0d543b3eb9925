//! `cutline reanalyse`

use anyhow::{Context, Result, bail};
use cutline_inference::download_missing_models;
use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    cli::{database::run_on_archive, settings::Settings},
    db::{Database, get_embedder_id, schema::require_current_format},
    reanalysis::{Reanalysis, ReanalysisOptions, SwitchSummary, delete_next_embeddings, list_unfinished_reanalyses},
    runtime::build_http_client,
};

#[derive(clap::Args)]
pub struct ReanalyzeArgs {
    /// Continue without the photos that are missing or unreadable; their faces keep their decisions and lose their
    /// embeddings
    #[arg(long)]
    skip_lost_photos: bool,
    /// Only delete the embeddings of unfinished reanalyses
    #[arg(long, conflicts_with = "skip_lost_photos")]
    abandon: bool,
}

pub async fn run(ReanalyzeArgs { skip_lost_photos, abandon }: ReanalyzeArgs, settings: &Settings) -> Result<()> {
    run_on_archive(settings, async |database| {
        require_current_format(database).await?;
        if abandon {
            println!("Deleted {} embeddings of unfinished reanalyses.", delete_next_embeddings(database).await?);
            return Ok(());
        }
        let embedder = settings.embedder.build_config()?;
        download_missing_models(&settings.models_dir, build_http_client()).await?;
        let (limits, worker_count) = (settings.limits.into(), settings.worker_count());
        let options =
            ReanalysisOptions { limits, worker_count, skip_lost_photos, method: settings.learn_method.clone() };
        let reanalysis =
            Reanalysis::new(database.clone(), settings.photo_location(), &embedder, &settings.models_dir, options)?;
        reanalyze_archive(&reanalysis, database).await
    })
    .await
}

async fn reanalyze_archive(reanalysis: &Reanalysis, database: &Database) -> Result<()> {
    let (current_id, target_id) = (get_embedder_id(database.pool()).await?, reanalysis.embedder_id());
    for (embedder_id, face_count) in list_unfinished_reanalyses(database).await? {
        println!("An unfinished reanalysis with {embedder_id} has embedded {face_count} faces.");
    }
    if current_id == target_id {
        println!("The archive is already embedded with {target_id}. To migrate it, give the other model's settings.");
        return Ok(());
    }
    let pending_count = reanalysis.count_pending_faces().await?;
    println!("Migrating from {current_id} to {target_id}: {pending_count} faces to embed.");
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} faces, {eta} left")?;
    let quantiles = reanalysis.prepare(&ProgressBar::new(0).with_style(style)).await;
    if let Some(quantiles) = quantiles.context("the reanalysis is unfinished; the same command resumes it")? {
        println!("The archive's faces with sure links give: {quantiles}");
    }
    let Some(SwitchSummary { report, lost_face_count }) = reanalysis.switch_embedder().await? else {
        bail!(
            "every face is embedded, but a service still runs on this archive. Stop all of its processes and run this \
             command again: it embeds any new faces, and switches the embedder"
        );
    };
    if lost_face_count > 0 {
        println!(
            "{lost_face_count} faces could not be embedded. They keep their decisions, but are no longer recognised."
        );
    }
    println!(
        "Switched to {target_id}, and learned from {} stories: {} links, {} people. Start the service with these \
         settings.",
        report.story_count, report.link_count, report.person_count
    );
    Ok(())
}
