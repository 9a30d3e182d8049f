"""What every layer needs: errors, the home folder, settings, progress, privacy and parallel work."""
